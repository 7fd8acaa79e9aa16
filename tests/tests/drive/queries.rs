//! Stored tables and queries over them. SQLite says what each answer must be.

mod appending;
mod random;
mod sqlite;

use std::env;

use fastrand::Rng;
use tempfile::TempDir;
use torusdrive::crypto::TableOwner;
use torusdrive::protocol::Instruction;
use torusdrive::store::Format;
use torusdrive::tables::{Cell, ColumnType, Encryptor, NewRows, TableColumn};
use torusdrive::{EvaluationKey, KeyFolder, Options, Parameters, Pool, PublicKey, Query, SecretKey, Session};
use torusdrive_tests::{Emulator, tap};

use self::random::{Generator, columns, rows};
use self::sqlite::{Asked, assert_agrees, sqlite};

/// All the keys of a table's owner.
struct Owner {
    _folder: TempDir,
    secret: SecretKey,
    key: EvaluationKey,
    owner: TableOwner,
    /// With the secret key, and with the public key.
    encryptors: [Encryptor; 2],
}

impl Owner {
    fn new() -> Self {
        let place = tempfile::tempdir().unwrap();
        let folder = KeyFolder::new(place.path());
        let (secret, _) = folder.generate(Parameters::TFHE_RS_SMALL, false, |_, _| ()).unwrap();
        let key = folder.for_tables().unwrap();
        let public = PublicKey::open(folder.public_path()).unwrap();
        let encryptors = [Encryptor::Secret(folder.secret().unwrap()), Encryptor::Public(public)];
        Self { _folder: place, secret, owner: key.table_owner().unwrap(), key, encryptors }
    }

    fn rows(&self, is_public: bool, columns: &[TableColumn], cells: &[Vec<Cell>]) -> NewRows<'_> {
        NewRows::encrypt(&self.encryptors[usize::from(is_public)], &self.owner, columns.to_vec(), cells)
            .unwrap()
    }

    fn read(&self, session: &Session, name: &str) -> Vec<Vec<Cell>> {
        session.read_table(name, &[]).unwrap().decrypt(&self.secret).unwrap()
    }

    fn ask(&self, session: &Session, asked: &Asked) -> Result<Vec<Vec<Cell>>, torusdrive::Error> {
        let prepared = session.prepare_query(&Query::parse(&asked.sql)?, &asked.types())?;
        let outcome =
            session.query(&prepared, Some(&self.encryptors[asked.sql.len() % 2]), &asked.values())?;
        assert_eq!(outcome.counters.bootstraps, prepared.estimate()?.bootstraps, "{asked:?}");
        Ok(outcome.results[0].decrypt(&self.secret)?)
    }
}

fn native() -> Emulator {
    Emulator::start(&["--fidelity", "native"])
}

fn asked(sql: &str) -> Asked {
    Asked { sql: sql.to_owned(), parameters: Vec::new() }
}

/// `TORUSDRIVE_SEEDS` multiplies the number of tables.
#[test]
fn seeded_random_queries_equal_sqlites_answers() {
    let (owner, emulator) = (Owner::new(), native());
    let (session, mut without_rows) = (emulator.session(), 0);
    for seed in 0..12 * env::var("TORUSDRIVE_SEEDS").map_or(1, |times| times.parse().unwrap()) {
        let mut random = Rng::with_seed(seed);
        let count = random.usize(1..=9);
        let cells = rows(&mut random, count);
        session.put_table("t", &owner.key, owner.rows(seed % 2 == 1, &columns(), &cells)).unwrap();
        let queries: Vec<_> = (0..12).map(|_| Generator::new(&mut random, &cells).query()).collect();
        for (asked, expected) in queries.iter().zip(sqlite(&columns(), &cells, &queries)) {
            let found =
                owner.ask(&session, asked).unwrap_or_else(|error| panic!("seed {seed}, {asked:?}: {error}"));
            assert_agrees(&found, &expected, &format!("seed {seed}, {asked:?}"));
            without_rows += usize::from(expected.is_empty());
        }
    }
    assert!(without_rows > 0);
}

#[test]
fn every_kind_of_query_equals_sqlites_answer_when_no_row_matches() {
    let (owner, emulator, cells) = (Owner::new(), native(), rows(&mut Rng::with_seed(1), 5));
    let session = emulator.session();
    session.put_table("t", &owner.key, owner.rows(false, &columns(), &cells)).unwrap();
    let queries = [
        "SELECT COUNT(*), COUNT(a), SUM(b), AVG(d), MIN(s), MAX(e) FROM t WHERE c > :k",
        "SELECT e, COUNT(*) FROM t WHERE c > :k GROUP BY e",
        "SELECT * FROM t WHERE c > :k",
        "SELECT l, a FROM t WHERE c = :k LIMIT 1",
        "SELECT COALESCE(SUM(a), -1) FROM t WHERE c > :k HAVING COUNT(*) = 0",
    ];
    let ty: ColumnType = "u16".parse().unwrap();
    let queries = queries.map(|sql| Asked {
        parameters: vec![("k".to_owned(), ty.clone(), ty.read("1001").unwrap())],
        ..asked(sql)
    });
    for (asked, expected) in queries.iter().zip(sqlite(&columns(), &cells, &queries)) {
        assert_agrees(&owner.ask(&session, asked).unwrap(), &expected, &asked.sql);
    }
}

/// A segment of these parameters has 2,048 rows.
#[test]
fn a_table_of_several_segments_gives_sqlites_answers_on_one_drive_and_on_a_pool() {
    let (owner, mut random) = (Owner::new(), Rng::with_seed(2));
    let columns =
        [("g", "u4:0..3"), ("v", "u4")].map(|(name, ty)| TableColumn::new(name, ty.parse().unwrap()));
    let mut cells = columns
        .each_ref()
        .map(|column| Vec::from_iter((0..2100).map(|_| random::cell(&mut random, &column.ty))));
    // Only rows of the second segment have the group 3.
    let [zero, three] = ["0", "3"].map(|text| columns[0].ty.read(text).unwrap());
    cells[0][..2060].iter_mut().filter(|cell| **cell == three).for_each(|cell| *cell = zero.clone());
    let queries = [
        "SELECT COUNT(*), SUM(v), MAX(g) FROM t WHERE g > 1",
        "SELECT v FROM t WHERE g = 3 LIMIT 1",
        "SELECT v FROM t WHERE g = 3",
        "SELECT g > 2, MIN(v) FROM t GROUP BY 1",
    ]
    .map(asked);
    let expected = sqlite(&columns, &cells, &queries);

    let drives = [(); 2].map(|()| Emulator::listen(&["--fidelity", "native"]));
    let session = drives[1].session();
    session.put_table("t", &owner.key, owner.rows(false, &columns, &cells)).unwrap();
    for (asked, expected) in queries.iter().zip(&expected) {
        assert_agrees(&owner.ask(&session, asked).unwrap(), expected, &asked.sql);
    }
    drop(session);

    let mut options = Options::default();
    options.address = format!("{},{}", drives[0].address(), drives[1].address()).parse().unwrap();
    let mut pool = Pool::new(&options, |_| ()).unwrap();
    for (asked, expected) in queries.iter().zip(&expected) {
        let prepared = pool.prepare_query(&Query::parse(&asked.sql).unwrap(), &[]).unwrap();
        let outcome = pool.query(&prepared, None, &[]).unwrap();
        assert!(
            outcome.rows.len() == 2 && outcome.rows.iter().all(|&(_, rows)| rows > 0),
            "{:?}",
            outcome.rows
        );
        assert_agrees(&outcome.table.results[0].decrypt(&owner.secret).unwrap(), expected, &asked.sql);
    }
}

#[test]
fn an_answer_that_stays_on_the_drive_is_a_table_for_the_next_query() {
    let (owner, emulator, cells) = (Owner::new(), native(), rows(&mut Rng::with_seed(3), 7));
    let session = emulator.session();
    session.put_table("t", &owner.key, owner.rows(false, &columns(), &cells)).unwrap();
    let stale = session.prepare_query(&Query::parse("SELECT a FROM t").unwrap(), &[]).unwrap();
    let first = "SELECT a * b AS p, l, IIF(f, e, 'none') AS e FROM t";
    let prepared = session.prepare_table(&Query::parse(first).unwrap(), &[]).unwrap();
    session.query_into(&prepared, None, &[], "T").unwrap();
    let then = "SELECT e, SUM(p) FROM t GROUP BY e";
    let expected = sqlite(
        &columns(),
        &cells,
        &[asked(first), asked(&then.replace("FROM t", &format!("FROM ({first})")))],
    );
    assert_agrees(&owner.read(&session, "t"), &expected[0], first);
    assert_agrees(&owner.ask(&session, &asked(then)).unwrap(), &expected[1], then);
    assert!(session.query(&stale, None, &[]).unwrap_err().to_string().contains("prepare the query again"));
}

/// Whatever is the same in two runs with one value is also the same with any other. The rest is fresh randomness.
#[test]
fn a_drive_gets_the_same_program_and_the_same_commands_for_every_value_of_a_parameter() {
    let (owner, cells) = (Owner::new(), rows(&mut Rng::with_seed(6), 20));
    let sent = |k: &str| {
        let emulator = native();
        let (drive, record) = tap::recorded(emulator.drive());
        let (session, ty) =
            (Session::on(drive, Format::IfBlank).unwrap(), "u8".parse::<ColumnType>().unwrap());
        session.put_table("t", &owner.key, owner.rows(false, &columns(), &cells)).unwrap();
        record.try_iter().for_each(drop);
        let parameters = vec![("k".to_owned(), ty.clone(), ty.read(k).unwrap())];
        owner
            .ask(&session, &Asked { parameters, ..asked("SELECT COUNT(*), SUM(c) FROM t WHERE a > :k") })
            .unwrap();
        Vec::from_iter(record.try_iter())
    };
    let (first, second) = (sent("0"), sent("0"));
    let declaration = Instruction::encode_all(&[Instruction::Packed(0, 20 * 4)]);
    let is_program =
        |(_, data): &(usize, Vec<u8>)| data.windows(declaration.len()).any(|part| part == declaration);
    let program = first.iter().position(is_program).unwrap();
    assert!(first[program] == second[program]);
    for other in ["1", "128", "255"].map(sent) {
        assert_eq!(other.len(), first.len());
        for ((one, again), other) in first.iter().zip(&second).zip(other) {
            assert!(one.0 == other.0 && (one != again || *one == other));
        }
    }
}

#[test]
fn the_most_groups_fit_a_board_also_when_the_table_has_several_segments() {
    let (owner, emulator) = (Owner::new(), native());
    let columns = [("g", "u8"), ("v", "u32")].map(|(name, ty)| TableColumn::new(name, ty.parse().unwrap()));
    let (session, zeros) = (emulator.session(), vec![columns[0].ty.read("0").unwrap(); 2100]);
    session.put_table("t", &owner.key, owner.rows(false, &columns, &[zeros.clone(), zeros])).unwrap();
    let prepared =
        session.prepare_query(&Query::parse("SELECT g, SUM(v) FROM t GROUP BY g").unwrap(), &[]).unwrap();
    assert!(prepared.compiled().joins.len() > 1 && session.estimate_query(&prepared).unwrap() > 0.0);
}
