//! Runs `blindrotate` and `extract` on a board that has only `bootstrap`, with the same words as the result.

use torusdrive_protocol::{Capabilities, DataId, Instruction, Opcode};

use crate::single_rows::free_registers;
use crate::{Program, Scheme};

impl Program {
    /// Some of this program's [code](Program::code), as a board can run it.
    /// Each `extract` may become a bootstrap of its own.
    pub fn fit(&self, code: Vec<Instruction>, board: &Capabilities) -> Vec<Instruction> {
        use Instruction::{BlindRotate, Bootstrap, Extract, HomAddConst, Move};
        let has_both = [Opcode::BlindRotate, Opcode::Extract].iter().all(|&opcode| board.runs(opcode as u16));
        let (false, Scheme::Tfhe(key_set)) = (has_both, &self.scheme) else { return code };
        let kept = free_registers(&code).next().expect("code leaves some registers free");

        let (mut fitted, mut table) = (Vec::new(), DataId(0));
        for instruction in code {
            match instruction {
                BlindRotate(own, sample) => {
                    table = own;
                    fitted.push(Move(kept, sample));
                }
                Extract(to, coefficient) => {
                    let turn = key_set.turn_to(coefficient);
                    fitted.push(Move(to, kept));
                    fitted.extend((turn != 0).then_some(HomAddConst(to, turn)));
                    fitted.push(Bootstrap(table, to));
                }
                other => fitted.push(other),
            }
        }
        fitted
    }
}
