//! Chooses among the layouts that the separators give, from the start of a table's text.

use crate::layout::{Header, Layout};
use crate::records::{Records, Separator};
use crate::row::Row;
use crate::{DecimalMark, Fault, Options};

const COMMA: Separator = Separator::Char(',');
/// In order of preference: a file with tabs or semicolons may have commas in its numbers, and any may have spaces.
const SEPARATORS: [Separator; 5] =
    [Separator::Char('\t'), Separator::Char(';'), COMMA, Separator::Blanks, Separator::None];
/// The layout is judged from this many records, or from those that start within this many bytes.
pub(crate) const SAMPLE: (usize, usize) = (1000, 1 << 20);

/// The separators to try, and the records to skip: a first line such as `sep=;` states the only one.
pub(crate) fn separators_of(text: &str) -> (Vec<Separator>, usize) {
    let mut first_line = text.lines().next().unwrap_or("").trim_start_matches('"').chars();
    let stated = first_line.by_ref().take(4).collect::<String>().eq_ignore_ascii_case("sep=");
    let separators = match first_line.next() {
        Some(' ') if stated => vec![Separator::Blanks],
        Some(c) if stated => vec![Separator::Char(c)],
        _ => SEPARATORS.into(),
    };
    (separators, stated.into())
}

impl Layout {
    pub fn find(text: &str, options: &Options) -> Result<Self, Fault> {
        let (separators, skipped) = separators_of(text);
        let sample = |separator, hash_rows| {
            let records = Records { hash_rows, ..Records::new(text, separator, &options.keep) }
                .skip(skipped)
                .take(SAMPLE.0);
            records
                .map_while(Result::ok)
                .take_while(|record| record.offset < SAMPLE.1)
                .map(Row::new)
                .collect()
        };
        let judge = |separator, has_header| match Self::judge(separator, sample(separator, None), has_header)?
        {
            Self { hash_rows: hash_rows @ Some(_), .. } => {
                Some(Self { hash_rows, ..Self::judge(separator, sample(separator, hash_rows), has_header)? })
            }
            layout => Some(layout),
        };
        let mut layouts: Vec<_> = separators.iter().filter_map(|&separator| judge(separator, None)).collect();
        // With decimal commas, only a header can show that commas also separate cells such as `1,5`.
        if options.decimal_mark == Some(DecimalMark::Comma) {
            let others = layouts.iter().filter(|one| one.separator != COMMA && one.misfits == 0);
            let most = others.map(|one| one.fitting).max();
            layouts.retain(|one| one.separator != COMMA || one.has_header() || Some(one.fitting) > most);
        }
        // Columns that are lined up with runs of tabs.
        let blanks_fit = layouts.iter().any(|one| one.separator == Separator::Blanks && one.misfits == 0);
        layouts.retain(|one| !(blanks_fit && one.separator == SEPARATORS[0] && one.misfits > 0));
        // `1,5 2,25` has a list between its commas, but `1 234,5` could be read either way.
        let has_decimal_commas = blanks_fit
            && options.decimal_mark != Some(DecimalMark::Point)
            && layouts.iter().any(|one| one.separator == Separator::Blanks && !one.has_commas_in_text);
        layouts
            .retain(|one| !(has_decimal_commas && one.separator == COMMA && one.unsound + one.misfits > 0));

        let most = layouts.iter().map(|layout| layout.fitting).max().unwrap_or(0);
        layouts.retain(|layout| 2 * layout.fitting >= most);
        let best =
            layouts.into_iter().reduce(|best, next| if next.explains_more_than(&best) { next } else { best });
        if let Some(best) =
            best.as_ref().filter(|best| has_decimal_commas && best.separator == COMMA && !best.has_header())
        {
            let reason = "commas or blanks could separate these columns; give --decimal-mark point if commas do, or \
                          --decimal-mark comma if blanks do";
            return Fault::at(best.heads[0].start.1, reason);
        }
        let best = match options.header {
            None => best,
            stated => best.and_then(|best| judge(best.separator, stated)),
        };
        best.ok_or_else(|| match Records::new(text, COMMA, &options.keep).take(SAMPLE.0).last() {
            Some(Err(fault)) => fault,
            Some(Ok(_)) => {
                Fault(None, "no row has a number between commas, semicolons, tabs or spaces".into())
            }
            None => Fault(None, "this file is empty, or has only comments".into()),
        })
    }

    fn has_header(&self) -> bool {
        self.heads.iter().any(|head| head.header == Header::Present)
    }

    /// Whether it has names on a line above all that `other` has a use for.
    fn explains_more_than(&self, other: &Self) -> bool {
        let first = &other.heads[0];
        let first_line = if first.header == Header::Short { first.start.1 } else { first.line() };
        !other.has_header() && self.has_header() && self.heads[0].line() < first_line
    }
}
