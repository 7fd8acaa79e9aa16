//! Runs the peers' work on a drive, with keys and inputs of zeros.

use torusdrive::compiler::Options;
use torusdrive::protocol::{Feature, KeyTag};
use torusdrive::transport::Drive;
use torusdrive::{
    Circuit, Column, EvaluationKey, KeyLifetime, LoadedKeys, Parameters, Program, Session, Type, assemble,
};
use torusdrive_files::{Header, Kind, Writer};

use super::Work;
use crate::Error;

/// It names no real key, since those have random tags.
const TAG: KeyTag = KeyTag(1);
const ONE_BOOTSTRAP: &str = "
    .input x
    .table same(z) = z
    bootstrap same, x
    return x
";

/// An evaluation key whose words are all zero. Its file is written when a board first needs it.
pub(super) struct ZeroKey {
    pub parameters: Parameters,
    made: Option<(EvaluationKey, tempfile::TempDir)>,
}

impl ZeroKey {
    pub fn new(parameters: Parameters) -> Self {
        Self { parameters, made: None }
    }

    pub fn load(&mut self, session: &Session) -> Result<LoadedKeys, Error> {
        let made = self.made.take().map_or_else(|| self.make(), Ok)?;
        let (key, _) = self.made.insert(made);
        Ok(session.load_keys_for(key, KeyLifetime::Scratch, |_, _| ())?)
    }

    fn make(&self) -> Result<(EvaluationKey, tempfile::TempDir), Error> {
        let folder = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
        let (path, set) = (folder.path().join("zeros.key"), self.parameters.key_set());
        let payload_bytes = set.bkntt_words() * set.word_bytes() + set.ksk_bytes() + set.prvkskntt_bytes();
        let header = Header { kind: Kind::EvaluationKey, key_set: Some(set), key_tag: TAG, payload_bytes };
        let (mut file, zeros) = (Writer::create(&path, header)?, vec![0; 1 << 20]);
        for start in (0..payload_bytes).step_by(zeros.len()) {
            file.put(&zeros[..zeros.len().min((payload_bytes - start) as usize)])?;
        }
        file.finish()?;
        Ok((EvaluationKey::open(&path).map_err(torusdrive::Error::from)?.uncached(), folder))
    }
}

/// What the computing commands took, for all the rows together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cost {
    pub cycles: u64,
    pub bootstraps: u64,
    pub transforms: u64,
}

impl Cost {
    pub fn measure(
        session: &mut Session,
        keys: LoadedKeys,
        parameters: Parameters,
        work: Work,
    ) -> Result<Self, Error> {
        let (drive, rows) = (session.drive().clone(), work.rows());
        let mut run = || -> Result<Self, Box<dyn std::error::Error>> {
            let program = program(&drive, parameters, work)?;
            let zeros = program.inputs().iter().map(|input| {
                let bytes = rows * input.ty.samples() as u64 * keys.key_set.sample_bytes();
                Column::from_bytes(keys.key_set, TAG, input.ty, vec![0; bytes as usize])
            });
            let columns = zeros.collect::<Result<Vec<_>, _>>()?;
            let counters = session.job(keys, &program)?.run_columns(&columns)?.counters;
            let bootstraps = program.plan(rows)?.on(drive.capabilities(), &program).bootstraps(rows);
            Ok(Self { cycles: counters.compute_cycles, bootstraps, transforms: counters.transforms })
        };
        run().map_err(|cause| Error::Peers {
            board: drive.capabilities().board.clone(),
            table: work.names().0,
            cause: cause.to_string(),
        })
    }
}

fn program(drive: &Drive, parameters: Parameters, work: Work) -> Result<Program, Box<dyn std::error::Error>> {
    let circuit = Circuit::new();
    let (x, y) = (circuit.input("x", Type::Uint(64)), circuit.input("y", Type::Uint(64)));
    let result = match work {
        Work::Bootstrap | Work::PaperBootstrap => return Ok(assemble(ONE_BOOTSTRAP, parameters)?.program),
        Work::Add => x + y,
        Work::Compare => x.lt(y),
        Work::Multiply => x * y,
    };
    circuit.output("z", result);
    let mut options = Options::from(parameters);
    if drive.capabilities().has(Feature::Prices) {
        options = options.for_board(drive.capabilities(), drive.prices(&parameters.key_set())?);
    }
    Ok(circuit.compile(options)?.program().clone())
}
