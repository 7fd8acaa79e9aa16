//! Several drives that share the rows of one program.

mod accounts;
mod estimate;
mod member;
mod query;
mod shares;
mod work;

use std::collections::VecDeque;

use torusdrive_crypto::{Column, EvaluationKey};
use torusdrive_program::Program;
use torusdrive_program::ring::Polynomial;
use torusdrive_transport::at_once;
use zerocopy::IntoBytes;

use self::accounts::Accounts;
pub use self::accounts::PoolOutcome;
pub use self::estimate::PoolEstimate;
use self::member::{Member, Shift, lose};
use self::work::{Setup, Work};
use crate::connect::expand;
use crate::job::{columns_of, rows_of};
use crate::rings::{polynomials_of, residues_in};
use crate::{Address, Error, KeyLifetime, Network, Options, Session, check_inputs};

/// What a pool tells its user. It may do so from any thread.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The drive is not used any more, for this cause. Its unfinished work goes to the others.
    Lost(&'a Address, &'a Error),
    /// So many parts are finished, of so many.
    Done(u64, u64),
}

/// The drives of an address. It opens no more than a run has parts, and gives one a key only when it has work for it.
///
/// # Example
///
/// ```
/// use torusdrive::{Circuit, Options, Parameters, Plain, Pool, Type};
/// # let folder = tempfile::tempdir()?;
/// # let (secret, evaluation) = torusdrive::KeyFolder::new(folder.path()).generate(Parameters::TFHE_RS_SMALL, false, |_, _| ())?;
///
/// let circuit = Circuit::new();
/// circuit.output("adult", circuit.input("age", Type::Uint(8)).ge(18u8));
/// let compiled = circuit.compile(Parameters::TFHE_RS_SMALL)?;
/// let ages = secret.encrypt_column(Type::Uint(8), &[17, 45].map(Plain::Integer))?;
///
/// // Two private emulators. Drives on a network are listed as "tcp:HOST:PORT,tcp:HOST:PORT".
/// let mut options = Options::default();
/// options.address = "emu,emu".parse()?;
/// let mut pool = Pool::new(&options, |_event| ())?;
/// let outcome = pool.run_columns(&evaluation, compiled.program(), &[&ages], 2)?;
///
/// assert_eq!(outcome.rows.len(), 2);
/// assert_eq!(secret.decrypt_column(&outcome.table.results[0])?, [false, true].map(Plain::from));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Pool {
    /// For [`PoolOutcome::span_seconds`].
    pub network: Network,
    /// How long keys stay on the drives.
    pub key_lifetime: KeyLifetime,
    options: Options,
    spare: VecDeque<Address>,
    members: Vec<Member>,
    lost: Vec<String>,
    listener: Box<dyn Fn(Event<'_>) + Send + Sync>,
}

impl Pool {
    /// Finds the drives: those of an [`Address::Pool`], and every one that a host's name resolves to.
    pub fn new(
        options: &Options,
        listener: impl Fn(Event<'_>) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let (drives, absent) = expand(options)?;
        let (network, options, listener) = (Network::default(), options.clone(), Box::new(listener));
        let mut pool = Self {
            network,
            key_lifetime: KeyLifetime::default(),
            options,
            spare: drives.into(),
            members: Vec::new(),
            lost: Vec::new(),
            listener,
        };
        absent.into_iter().try_for_each(|(address, error)| pool.lose(&address, error))?;
        Ok(pool)
    }

    /// The drives that are not known to be lost.
    pub fn drives(&self) -> usize {
        self.spare.len() + self.members.len()
    }

    /// The address of its one drive, if it has found no other and has not opened that one. The address is exact, so
    /// a session on it needs no second discovery.
    pub fn only_drive(&self) -> Option<&Address> {
        self.spare.front().filter(|_| self.drives() == 1 && self.lost.is_empty())
    }

    /// Each lost drive, with the cause.
    pub fn lost(&self) -> &[String] {
        &self.lost
    }

    /// A good number of parts for so many rows: enough that a lost drive loses little.
    pub fn parts_for(&self, rows: u64) -> u64 {
        shares::usual_parts(rows, self.drives() as u64)
    }

    /// The first drive that can be opened.
    pub fn session(&mut self) -> Result<&Session, Error> {
        self.recruit(1).map(|()| &self.members[0].session)
    }

    /// The same, for work that one drive does alone.
    pub fn into_session(mut self) -> Result<Session, Error> {
        self.recruit(1).map(|()| self.members.swap_remove(0).session)
    }

    /// Cuts the rows into `parts` that differ by at most one row, and runs the program on each at some drive.
    /// The results are in the parts' order, so a fold gives one row for each part.
    ///
    /// The plan follows from the boards' prices, not from the host's speed. Only a lost drive changes it.
    pub fn run_columns(
        &mut self,
        key: &EvaluationKey,
        program: &Program,
        columns: &[&Column],
        parts: u64,
    ) -> Result<PoolOutcome, Error> {
        let infos: Vec<_> = columns.iter().map(|column| column.info()).collect();
        let outputs = check_inputs(program, key.key_tag(), &infos)?;
        let (rows, single) = rows_of(infos);
        let (setup, plan) =
            (Setup::Key(key, self.key_lifetime), program.plan(rows)?.with_single_rows(program, single)?);
        let bytes = columns.iter().map(|column| column.bytes()).collect();
        self.run(&Work::new(program, setup, plan, bytes, parts))?.decode(|result| columns_of(outputs, result))
    }

    /// The same for a ring program, with its columns as [`Rings::scan`](crate::Rings::scan) takes them. Each drive
    /// that gets work also gets the `registers`, which are the program's inputs from the lowest.
    ///
    /// The results are those of one drive. So a program whose rows depend on each other is not cut into parts.
    pub fn run_polynomials(
        &mut self,
        program: &Program,
        registers: &[&[u64]],
        columns: &[&[u64]],
    ) -> Result<PoolOutcome<Polynomial>, Error> {
        let bytes: Vec<_> = columns.iter().map(|words| words.as_bytes()).collect();
        let lengths = bytes.iter().map(|column| residues_in(program.tower()?, column.len() as u64));
        let plan = program.plan_columns(&lengths.collect::<Result<Vec<_>, _>>()?)?;
        let parts = self.parts_for(plan.rows);
        let work = Work::new(program, Setup::Registers(registers), plan, bytes, parts);
        self.run(&work)?.decode(|result| Ok(polynomials_of(&work.plan, &result)))
    }

    fn run(&mut self, work: &Work<'_>) -> Result<PoolOutcome<u8>, Error> {
        let mut accounts = Accounts::new(work);
        while let left @ [_, ..] = &accounts.unfinished()[..] {
            let shifts = self.round(work, left)?;
            accounts.add_round(&shifts, self.network);
            let mut losses = Vec::new();
            for (member, Shift { computing, loss, .. }) in
                std::mem::take(&mut self.members).into_iter().zip(shifts)
            {
                computing
                    .results
                    .into_iter()
                    .for_each(|(part, result)| accounts.add_part(&member, part, result));
                match loss {
                    Some(loss) => losses.push(loss),
                    None => self.members.push(member),
                }
            }
            for loss in losses {
                self.lost.push(loss?);
            }
        }
        Ok(accounts.close())
    }

    /// Shares out these parts, and waits until each drive has finished its own or has failed.
    fn round(&mut self, work: &Work<'_>, parts: &[usize]) -> Result<Vec<Shift>, Error> {
        self.recruit(parts.len())?;
        let costs: Vec<_> = self.members.iter().map(|member| member.cost(work)).collect();
        let listener = &*self.listener;
        let shares = self.members.iter_mut().zip(shares::share_out(parts, &costs));
        Ok(at_once(shares, |(member, share)| member.run(work, &share, listener)))
    }

    /// Opens spare drives until there are so many members, or no more.
    fn recruit(&mut self, wanted: usize) -> Result<(), Error> {
        while self.members.len() < wanted && !self.spare.is_empty() {
            let count = self.spare.len().min(wanted - self.members.len());
            let addresses: Vec<_> = self.spare.drain(..count).collect();
            let open = |address: &Address| {
                Session::open(&Options { address: address.clone(), ..self.options.clone() })
            };
            for (session, address) in at_once(&addresses, open).into_iter().zip(addresses) {
                match session {
                    Ok(session) => {
                        self.members.push(Member::new(self.members.len() + self.lost.len(), address, session))
                    }
                    Err(error) => self.lose(&address, error)?,
                }
            }
        }
        if self.members.is_empty() { Err(Error::NoDrives(self.lost.clone())) } else { Ok(()) }
    }

    fn lose(&mut self, address: &Address, error: Error) -> Result<(), Error> {
        lose(address, error, &*self.listener).map(|loss| self.lost.push(loss))
    }
}
