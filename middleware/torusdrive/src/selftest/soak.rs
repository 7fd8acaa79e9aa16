//! Repeats random work on a drive, and compares every word of it with tfhe-rs or with plain arithmetic.

use std::iter::repeat_with;
use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use zerocopy::IntoBytes;

use super::rig::{Rig, X, Y, bytes, same};
use super::{both_tori, wide};
use crate::crypto::reference::{Method, Reference, Reference64};
use crate::protocol::Instruction::{Bootstrap, HomAdd, HomIntMult, HomSub, Move, Return};
use crate::protocol::{DataId, PORTABLE_EXTENT_BYTES, RegisterType};
use crate::store::{NewBlob, Transfer};
use crate::{
    Ciphertext, Column, Encoding, Error, EvaluationKey, KeyFolder, LoadedKeys, Parameters, SecretKey,
    Session, TestVector, Type,
};

/// A round does the work whose place here is its seed's remainder.
const WORKS: [Work; 4] = [Work::Bootstrap, Work::WideBootstrap, Work::Linear, Work::Blocks];
/// After so many failures in a row, the drive is taken to have stopped working.
const MOST_FAILURES_IN_A_ROW: usize = 8;
const MOST_LINEAR_INSTRUCTIONS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    Bootstrap,
    WideBootstrap,
    Linear,
    Blocks,
}

impl Work {
    fn name(self) -> &'static str {
        ["32-bit bootstraps", "64-bit bootstraps", "linear programs", "block I/O"][self as usize]
    }
}

/// The rounds of one kind of work.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tally {
    /// Such as `linear programs`.
    pub name: &'static str,
    /// How many there were.
    pub rounds: u64,
    /// How many of those gave an error or a wrong word.
    pub failed: u64,
}

/// How a soak test ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Soaked {
    /// One for each kind of work.
    pub tallies: Vec<Tally>,
    /// The seed of the first round that failed, and the reason.
    pub first_failure: Option<(u64, String)>,
    /// Whether it stopped early, because every round was failing.
    pub gave_up: bool,
}

/// Runs rounds of random bootstraps, linear programs and block I/O until `duration` has passed, and at least one.
///
/// The first round has `seed`, and each later one the next number. A round depends only on its seed and the keys, which
/// are this user's own and stay on the drive. `parameters` and `progress` are as for [`run`](super::run). It fails only
/// if it cannot get or load the keys.
///
/// # Example
///
/// ```
/// use std::time::Duration;
/// use torusdrive::{Options, Parameters, Session, selftest};
///
/// let mut session = Session::open(&Options::default())?;
/// let soaked = selftest::soak(&mut session, Parameters::SMALL, Duration::ZERO, 2, |_stage| |_done, _total| ())?;
/// assert_eq!(soaked.first_failure, None);
/// # Ok::<(), torusdrive::Error>(())
/// ```
pub fn soak<P: FnMut(u64, u64) + Send>(
    session: &mut Session,
    parameters: Parameters,
    duration: Duration,
    seed: u64,
    progress: impl Fn(&'static str) -> P,
) -> Result<Soaked, Error> {
    let load = |parameters| -> Result<_, Error> {
        let folder = KeyFolder::cached(parameters)?;
        let (secret, evaluation) = folder.open_or_generate(parameters, progress("making keys, once"))?;
        Ok((session.load_keys(&evaluation, progress("loading keys"))?, secret, evaluation))
    };
    let (narrow, wide) = both_tori(parameters);
    let (keys, secret, evaluation) = load(narrow)?;
    let mut soaker = Soaker {
        reference: Reference::new(&evaluation, Method::Exact)?,
        keys,
        secret,
        evaluation,
        wide: None,
    };
    if wide::BOOTSTRAP.suits(session.drive().capabilities(), wide) {
        let (keys, _, evaluation) = load(wide)?;
        soaker.wide = Some((keys, Reference64::new(&evaluation)?));
    }

    let tallies = WORKS.map(|work| Tally { name: work.name(), rounds: 0, failed: 0 }).into();
    let mut soaked = Soaked { tallies, first_failure: None, gave_up: false };
    let (start, mut show, mut in_a_row) = (Instant::now(), progress("soaking"), 0);
    for seed in (0..).map(|round| seed.wrapping_add(round)) {
        let work = match WORKS[(seed % WORKS.len() as u64) as usize] {
            Work::WideBootstrap if soaker.wide.is_none() => Work::Bootstrap,
            work => work,
        };
        let result = soaker.round(session, work, &mut Rng::with_seed(seed));
        let tally = &mut soaked.tallies[work as usize];
        tally.rounds += 1;
        tally.failed += u64::from(result.is_err());
        in_a_row = if result.is_err() { in_a_row + 1 } else { 0 };
        if let Err(error) = result {
            soaked.first_failure.get_or_insert_with(|| (seed, format!("{error:#}")));
        }
        soaked.gave_up = in_a_row == MOST_FAILURES_IN_A_ROW;
        if soaked.gave_up || start.elapsed() >= duration {
            break;
        }
        show(start.elapsed().as_secs(), duration.as_secs());
    }
    Ok(soaked)
}

struct Soaker {
    keys: LoadedKeys,
    secret: SecretKey,
    evaluation: EvaluationKey,
    reference: Reference,
    /// If the board has the 64-bit torus.
    wide: Option<(LoadedKeys, Reference64)>,
}

impl Soaker {
    /// Samples and tables are random words. They mean nothing, but the oracles still give one right result for them.
    fn round(&self, session: &mut Session, work: Work, rng: &mut Rng) -> Result<()> {
        if let (Work::WideBootstrap, Some((keys, reference))) = (work, &self.wide) {
            let mut words = |bytes| repeat_with(|| rng.u64(..)).take(bytes as usize / 8).collect::<Vec<_>>();
            let (sample, table) =
                (words(keys.key_set.sample_bytes()), words(keys.key_set.test_vector_bytes()));
            let input =
                Column::from_bytes(keys.key_set, keys.key_tag, Type::Shortint, sample.as_bytes().to_vec())?;
            return wide::compare_bootstrap(session, *keys, reference, input, &table);
        }
        let Self { keys, secret, evaluation, .. } = self;
        let mut sample = || {
            let words = words(rng, keys.key_set.sample_bytes());
            Ciphertext::from_words(keys.key_set, keys.key_tag, Encoding::PAPER, words)
        };
        let rig = Rig { session, keys: *keys, secret, evaluation, x: sample()?, y: sample()? };
        let result = match work {
            Work::Linear => linear(&rig, rng),
            Work::Blocks => blocks(&rig, rng),
            Work::Bootstrap | Work::WideBootstrap => bootstrap(&rig, rng, &self.reference),
        };
        result.and(rig.clear())
    }
}

fn words(rng: &mut Rng, bytes: u64) -> Vec<u32> {
    repeat_with(|| rng.u32(..)).take(bytes as usize / 4).collect()
}

fn bootstrap(rig: &Rig<'_>, rng: &mut Rng, reference: &Reference) -> Result<()> {
    const TABLE: DataId = DataId(4);
    let key_set = rig.keys.key_set;
    let words = words(rng, key_set.test_vector_bytes());
    let table = TestVector::from_words(key_set, Encoding::PAPER, Encoding::PAPER, words)?;
    rig.load(RegisterType::TestVector, TABLE, table.words().as_bytes())?;
    let found = rig.run(&[Bootstrap(TABLE, X), Return(X)])?;
    same("the bootstrap", &found, bytes(&reference.bootstrap(&rig.x, &table)?))
}

fn linear(rig: &Rig<'_>, rng: &mut Rng) -> Result<()> {
    let mut samples = [(X, rig.x.words().to_vec()), (Y, rig.y.words().to_vec())];
    let mut program = Vec::new();
    for _ in 0..rng.usize(1..=MOST_LINEAR_INSTRUCTIONS) {
        rng.shuffle(&mut samples);
        let [(target, own), (source, other)] = &mut samples;
        // An odd factor loses no bit.
        let factor = rng.i32(..) | 1;
        let (instruction, step): (_, &dyn Fn(u32, u32) -> u32) = match rng.u8(..16) {
            0 => (Move(*target, *source), &|_, y| y),
            1..=5 => (HomAdd(*target, *source), &u32::wrapping_add),
            6..=10 => (HomSub(*target, *source), &u32::wrapping_sub),
            _ => (HomIntMult(*target, factor.into()), &|x, _| x.wrapping_mul(factor.cast_unsigned())),
        };
        own.iter_mut().zip(other).for_each(|(x, y)| *x = step(*x, *y));
        program.push(instruction);
    }
    let (last, expected) = &samples[0];
    program.push(Return(*last));
    same("the linear program's result", &rig.run(&program)?, expected.as_bytes())
}

fn blocks(rig: &Rig<'_>, rng: &mut Rng) -> Result<()> {
    // Each power of two is as likely as another, up to several extents.
    let most = (2 * PORTABLE_EXTENT_BYTES) >> rng.u32(..10);
    let mut data = vec![0; rng.usize(1..=most)];
    rng.fill(&mut data);
    let blob = NewBlob::plain(Session::SCRATCH, data.len() as u64);
    let (blob, _) = rig.store().put(blob, &data[..], Transfer::ordinary())?;
    same("the blob", &rig.read(blob, Transfer::ordinary())?.0, &data)
}
