//! A private emulator that is ready to bootstrap any of several stored inputs, by one Compute-on-Read each.

use anyhow::{Result, bail};
use torusdrive::protocol::{BLOCK_BYTES, DataId, Extent, Instruction, ProgramName, Register, RegisterType};
use torusdrive::store::{NewBlob, Transfer};
use torusdrive::transport::Drive;
use torusdrive::{Ciphertext, Encoding, Options, Parameters, SecretKey, Session};
use torusdrive_peer::timed_on_threads;
use zerocopy::IntoBytes;

use crate::workloads::{check, halving};

/// One for each client. Their halves are far enough apart that a swap of results fails the check.
pub const INPUTS: [f64; 4] = [3.0, -9.0, 9.0, -3.0];

const PROGRAM: DataId = DataId(0);
const TABLE: DataId = DataId(0);
const SAMPLE: DataId = DataId(0);

pub struct Rig {
    secret: SecretKey,
    session: Session,
    program: ProgramName,
    inputs: Vec<Extent>,
}

impl Rig {
    /// Without a `fidelity`, the emulator has its default one.
    pub fn start(parameters: Parameters, threads: usize, fidelity: Option<&str>) -> Result<Self> {
        let ((secret, evaluation), session) =
            (crate::own_keys(parameters)?, private_emulator(threads, fidelity)?);
        let (keys, store) = (session.load_keys(&evaluation, |_, _| ())?, session.store());

        // A `Job` holds one input at a time, so the blobs are laid out here.
        let put = |kind, data_id, bytes: &[u8]| {
            let blob = NewBlob::for_register(
                Session::SCRATCH,
                Register::new(kind, keys.key_id, data_id, bytes.len() as u64),
            );
            store.put(blob, bytes, Transfer::ordinary()).map(|(id, _)| id)
        };
        let code = [Instruction::Bootstrap(TABLE, SAMPLE), Instruction::Return(SAMPLE)];
        store.load(put(RegisterType::TestVector, TABLE, halving(keys.key_set)?.words().as_bytes())?)?;
        store.load(put(RegisterType::Program, PROGRAM, &Instruction::encode_all(&code))?)?;
        let mut inputs = Vec::new();
        for value in INPUTS {
            let input = secret.encrypt(value, Encoding::PAPER)?;
            match store.extents(put(RegisterType::ComputeOnRead, SAMPLE, input.words().as_bytes())?)?[..] {
                [extent] => inputs.push(extent),
                _ => bail!("a sample of {} takes more than one extent", keys.key_set),
            }
        }
        Ok(Self { secret, session, program: ProgramName { key_id: keys.key_id, data_id: PROGRAM }, inputs })
    }

    pub fn drive(&self) -> &Drive {
        self.session.drive()
    }

    /// A key's first bootstrap has costs that no later one has.
    pub fn warmed_up(self) -> Result<Self> {
        self.seconds(1, 2).map(|_| self)
    }

    /// The wall time for each bootstrap, when these clients send `each` commands apiece, one after another.
    pub fn seconds(&self, clients: usize, each: usize) -> Result<f64> {
        let (results, seconds) =
            timed_on_threads(clients, each, |client| self.bootstrap(self.inputs[client]))?;
        for (results, input) in results.into_iter().zip(INPUTS) {
            results.into_iter().try_for_each(|result| check(&self.secret, Some(result), input / 2.0))?;
        }
        Ok(seconds)
    }

    fn bootstrap(&self, input: Extent) -> Result<Ciphertext> {
        let mut words = vec![0u32; input.blocks as usize * BLOCK_BYTES / 4];
        self.drive().read_intercepted(input.lba, words.as_mut_bytes(), self.program)?;
        words.truncate(self.secret.key_set().sample_bytes() as usize / 4);
        Ok(Ciphertext::from_words(self.secret.key_set(), self.secret.key_tag(), Encoding::PAPER, words)?)
    }
}

pub fn private_emulator(threads: usize, fidelity: Option<&str>) -> Result<Session> {
    Ok(Session::open(&private_options(threads, fidelity)?)?)
}

pub fn private_options(threads: usize, fidelity: Option<&str>) -> Result<Options> {
    let mut options = Options::default();
    options.emulator.threads = Some(threads.try_into()?);
    options.emulator.fidelity = fidelity.map(str::to_owned);
    Ok(options)
}
