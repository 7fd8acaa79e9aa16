//! Ring programs from files, and `ring run`.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::{Value, json};
use torusdrive::assembly::{assemble_hepu, assemble_ring, is_ring_text};
use torusdrive::protocol::KeyTag;
use torusdrive::ring::{Polynomial, RingProgram, Tower};
use torusdrive_table::read_text;

use super::Options;
use crate::report::{Report, note, table};

/// The tower for HEPU's language, which has no way to name one.
#[derive(clap::Args)]
pub struct HepuTower {
    /// For HEPU's language: N [default: 16384]
    #[arg(long, value_name = "N")]
    ring: Option<usize>,
    /// For HEPU's language: the moduli in the tower [default: 14]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u8).range(1..=32))]
    moduli: Option<u8>,
}

impl HepuTower {
    pub fn tower(&self) -> anyhow::Result<Tower> {
        note(torusdrive_hepu::WARNING);
        Ok(torusdrive_hepu::tower(self.ring.unwrap_or(16384), self.moduli.unwrap_or(14).into())?)
    }

    /// Fails if these options are given for a file that is not in HEPU's language.
    pub fn refuse(&self, path: &Path) -> anyhow::Result<()> {
        ensure!(
            self.ring.is_none() && self.moduli.is_none(),
            "--ring and --moduli are for .hepu files, and not {}",
            path.display()
        );
        Ok(())
    }
}

/// The ring program in a text, if it is one: by its `.ring` directive, or by the suffix `.hepu`.
pub fn assemble(path: &Path, text: &str, hepu: &HepuTower) -> anyhow::Result<Option<RingProgram>> {
    let assembled = if path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("hepu")) {
        let tower = hepu.tower()?;
        assemble_hepu(text, &tower, |_| tower.moduli().len()).map(|assembled| Some(assembled.program))
    } else {
        hepu.refuse(path)?;
        is_ring_text(text).then(|| assemble_ring(text)).transpose()
    };
    assembled.map_err(|error| anyhow!("{}, {error}", path.display()))
}

/// What `asm` and `disasm` say of a ring program.
pub fn summary(program: &RingProgram) -> Report {
    let (size, count) = (program.tower().size(), program.instructions().len());
    let moduli: Vec<_> = program.tower().moduli().iter().map(|modulus| modulus.value.to_string()).collect();
    let inputs: Vec<_> =
        program.inputs().iter().map(|(register, residues)| format!("r{register}: {residues}")).collect();
    let lines = [
        ("N", size.to_string()),
        ("moduli", moduli.join(", ")),
        ("inputs", inputs.join(", ")),
        ("instructions", count.to_string()),
    ];
    Report::new(
        table(&lines),
        json!({"ring": size, "moduli": moduli, "inputs": inputs, "instructions": count}),
    )
}

#[derive(clap::Args)]
pub struct Run {
    /// A ring program file, assembly text with a .ring directive, or a .hepu file
    program: PathBuf,
    /// A text file for each input, from the lowest register, with N numbers for each of its moduli
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    hepu: HepuTower,
    #[command(flatten)]
    options: Options,
}

impl Run {
    pub fn run(self) -> anyhow::Result<Report> {
        let (path, program) = (self.program.display(), self.program()?);
        ensure!(program.columns() == 0, "{path} fetches from columns, which only the Rust API can store");
        let (tower, wanted) = (program.tower(), program.inputs());
        ensure!(
            self.inputs.len() == wanted.len(),
            "{path} takes {} inputs, not {}",
            wanted.len(),
            self.inputs.len()
        );
        let read = |(path, &residues): (&PathBuf, &usize)| {
            self.options.check_spares(path, "an input")?;
            let input =
                Polynomial::parse(tower, &read_text(path)?).with_context(|| path.display().to_string())?;
            let found = input.shape.basis.count();
            ensure!(
                found == residues,
                "{} has numbers for {found} moduli, but its input has {residues}",
                path.display()
            );
            Ok(input)
        };
        let inputs = self.inputs.iter().zip(wanted.values()).map(read).collect::<anyhow::Result<Vec<_>>>()?;

        self.options.check_spares(&self.program, "the program")?;
        let mut session = self.options.device.session_on(super::board_for(tower))?;
        let board = session.drive().capabilities().clone();
        let mut rings = session.rings(tower, KeyTag(0))?;
        wanted
            .keys()
            .zip(&inputs)
            .try_for_each(|(&register, input)| rings.set(register, &input.words).map(drop))?;
        let outcome = rings.run(&program, &[])?;
        let text: Vec<_> = outcome.results.iter().map(Polynomial::to_string).collect();
        let result: Value =
            outcome.results.iter().map(|result| json!(result.residues().collect::<Vec<_>>())).collect();
        Ok(self.options.with_cost_aside(&board, &outcome, text.join("\n\n"), json!({"result": result})))
    }

    fn program(&self) -> anyhow::Result<RingProgram> {
        if RingProgram::is_in(&self.program) {
            self.hepu.refuse(&self.program)?;
            return Ok(RingProgram::load(&self.program)?);
        }
        match assemble(&self.program, &read_text(&self.program)?, &self.hepu)? {
            Some(program) => Ok(program),
            None => {
                bail!("{} has no .ring directive, and its name does not end in .hepu", self.program.display())
            }
        }
    }
}
