//! Chooses among the layouts that the separators give, from the start of a table's text.

use crate::Fault;
use crate::layout::{Header, Layout};
use crate::records::{Records, Separator};
use crate::row::Row;

const COMMA: Separator = Separator::Char(',');
/// In order of preference: a file with tabs or semicolons may have commas in its numbers, and any may have spaces.
const SEPARATORS: [Separator; 5] =
    [Separator::Char('\t'), Separator::Char(';'), COMMA, Separator::Blanks, Separator::None];
/// The layout is judged from this many records, or from those that start within this many bytes.
const SAMPLE: (usize, usize) = (1000, 1 << 20);

impl Layout {
    pub fn find(text: &str) -> Result<Self, Fault> {
        let mut first_line = text.lines().next().unwrap_or("").trim_start_matches('"').chars();
        let stated = first_line.by_ref().take(4).collect::<String>().eq_ignore_ascii_case("sep=");
        let separators = match first_line.next() {
            Some(' ') if stated => &[Separator::Blanks],
            Some(c) if stated => &[Separator::Char(c)],
            _ => &SEPARATORS[..],
        };
        let sample = |separator, hash_is_text| {
            let records =
                Records { hash_is_text, ..Records::new(text, separator) }.skip(stated.into()).take(SAMPLE.0);
            records
                .map_while(Result::ok)
                .take_while(|record| record.offset < SAMPLE.1)
                .map(Row::new)
                .collect()
        };
        let judge = |&separator: &Separator| match Self::judge(separator, sample(separator, false))? {
            layout if layout.first_column_is_text => Self::judge(separator, sample(separator, true)),
            layout => Some(layout),
        };
        let mut layouts: Vec<_> = separators.iter().filter_map(judge).collect();
        // Columns that are lined up with runs of tabs.
        let blanks_fit = layouts.iter().any(|one| one.separator == Separator::Blanks && one.misfits == 0);
        layouts.retain(|one| !(blanks_fit && one.separator == SEPARATORS[0] && one.misfits > 0));
        // `1,5 2,25` has a list between its commas, but `1 234,5` could be read either way.
        let has_decimal_commas = blanks_fit
            && layouts.iter().any(|one| one.separator == Separator::Blanks && !one.has_commas_in_text);
        layouts
            .retain(|one| !(has_decimal_commas && one.separator == COMMA && one.unsound + one.misfits > 0));

        let most = layouts.iter().map(|layout| layout.fitting).max().unwrap_or(0);
        layouts.retain(|layout| 2 * layout.fitting >= most);
        let best =
            layouts.into_iter().reduce(|best, next| if next.explains_more_than(&best) { next } else { best });
        if let (
            Some(Self { separator: COMMA, header: Header::Absent(_) | Header::Doubtful(_), start, .. }),
            true,
        ) = (&best, has_decimal_commas)
        {
            return Fault::at(
                start.1,
                "commas or blanks could separate these columns; put a header above them",
            );
        }
        best.ok_or_else(|| match Records::new(text, COMMA).take(SAMPLE.0).last() {
            Some(Err(fault)) => fault,
            Some(Ok(_)) => {
                Fault(None, "no row has a number between commas, semicolons, tabs or spaces".into())
            }
            None => Fault(None, "this file is empty, or has only comments".into()),
        })
    }

    /// Whether it has names on a line above all that `other` has a use for.
    fn explains_more_than(&self, other: &Self) -> bool {
        let first_line = match other.header {
            Header::At(_) => return false,
            Header::Doubtful(line) => line,
            Header::Absent(_) => other.start.1,
        };
        matches!(self.header, Header::At(line) if line < first_line)
    }
}
