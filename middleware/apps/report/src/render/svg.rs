//! Plots. Their text stays text, so drawing them needs no font.

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::document::{Bar, Dot, Figure, Origin, Plot, Unit, significant};

/// Narrow, with each label above its bar, so that a phone can show it whole.
const WIDTH: u32 = 440;
const MARGIN: u32 = 12;
const LINE: u32 = 19;
const ROW: u32 = 38;
const AXIS: u32 = 44;
const FRONT_HEIGHT: u32 = 300;
const MAX_HEADING_CHARS: usize = 56;
const INK: RGBColor = RGBColor(0x1c, 0x23, 0x30);
const FRONT: RGBColor = RGBColor(0x00, 0x72, 0xb2);
const BEHIND: RGBColor = RGBColor(0xe6, 0x9f, 0x00);
const GRID: RGBColor = RGBColor(0xdd, 0xe1, 0xe8);

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub(super) fn draw(plot: &Plot) -> String {
    let top = LINE * (plot.heading.len() as u32 + 1) + MARGIN;
    let (body, legend) = match &plot.figure {
        Figure::Bars { bars, .. } | Figure::Times(bars) => (
            ROW * bars.len().max(1) as u32,
            bars.iter().map(|bar| (bar.origin.label(), colour(bar.origin))).collect(),
        ),
        Figure::Front { .. } => (FRONT_HEIGHT, vec![("Pareto front", FRONT), ("behind it", BEHIND)]),
    };
    let height = top + body + AXIS;
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        let (above, below) = area.split_vertically(top);
        let drawn =
            area.fill(&WHITE).and_then(|()| heading(plot, &legend, &above)).and_then(|()| {
                match &plot.figure {
                    Figure::Bars { bars, mark } => draw_bars(bars, *mark, plot.axis, &below),
                    Figure::Times(bars) => draw_times(bars, plot.axis, &below),
                    Figure::Front { dots, upright } => draw_front(dots, [plot.axis, upright], &below),
                }
            });
        drawn.and_then(|()| area.present()).expect("memory takes any write");
    }
    svg
}

/// The lines of text, and then the meaning of each colour.
fn heading(plot: &Plot, legend: &[(&str, RGBColor)], area: &Area) -> Drawn {
    let (mut x, mut y) = (MARGIN as i32, MARGIN as i32 / 2);
    for (index, line) in plot.heading.iter().enumerate() {
        let mut shown: String = line.chars().take(MAX_HEADING_CHARS).collect();
        if shown.len() < line.len() {
            shown.push('…');
        }
        area.draw_text(&shown, &font(if index == 0 { 18 } else { 15 }), (x, y))?;
        y += LINE as i32;
    }
    for (index, entry @ (label, colour)) in legend.iter().enumerate() {
        if !legend[..index].contains(entry) {
            area.draw(&Rectangle::new([(x, y), (x + 10, y + 10)], colour.filled()))?;
            area.draw_text(label, &font(15), (x + 14, y))?;
            x += 28 + 13 * label.len() as i32 / 2;
        }
    }
    Ok(())
}

fn draw_bars(bars: &[Bar], mark: Option<f64>, axis: &str, area: &Area) -> Drawn {
    let longest = bars.iter().map(|bar| bar.value).chain(mark).fold(0.0, f64::max);
    let widest = bars.iter().filter_map(|bar| bar.interval).map(|(_, high)| high).fold(longest, f64::max);
    // A wild interval runs off the edge, rather than shrinking every bar to nothing.
    let end = if longest > 0.0 { 1.05 * widest.min(3.0 * longest) } else { 1.0 };
    let rows = bars.len().max(1) as f64;
    let mut chart = ChartBuilder::on(area)
        .margin_left(MARGIN)
        .margin_right(2 * MARGIN)
        .x_label_area_size(AXIS)
        .build_cartesian_2d(0.0..end, 0.0..rows)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .x_labels(8)
        .x_label_formatter(&|value| significant(*value, 3))
        .label_style(font(15))
        .x_desc(axis)
        .draw()?;
    let area = chart.plotting_area();
    for (index, bar) in bars.iter().enumerate() {
        let at = |part: f64| rows - index as f64 - part;
        area.draw(&Text::new(bar.label.clone(), (end / 200.0, at(0.1)), font(16)))?;
        area.draw(&Rectangle::new([(0.0, at(0.5)), (bar.value, at(0.88))], colour(bar.origin).filled()))?;
        if let Some((low, high)) = bar.interval.filter(|(low, high)| low < high) {
            area.draw(&PathElement::new([(low, at(0.69)), (high.min(end), at(0.69))], INK.stroke_width(2)))?;
            for x in [low, high].into_iter().filter(|&x| x <= end) {
                area.draw(&PathElement::new([(x, at(0.57)), (x, at(0.81))], INK.stroke_width(2)))?;
            }
        }
        if let Some(mark) = mark {
            area.draw(&PathElement::new([(mark, at(0.44)), (mark, at(0.96))], INK))?;
        }
    }
    Ok(())
}

/// A bar's length would mean nothing on a logarithmic axis, so each time is a dot at the end of a thin line.
fn draw_times(bars: &[Bar], axis: &str, area: &Area) -> Drawn {
    let decades = || bars.iter().map(|bar| bar.value.log10());
    let start = (decades().reduce(f64::min).unwrap_or(0.0) - 0.05).floor();
    let end = decades().reduce(f64::max).unwrap_or(0.0).ceil();
    let rows = bars.len().max(1) as f64;
    let mut chart = ChartBuilder::on(area)
        .margin_left(2 * MARGIN)
        .margin_right(2 * MARGIN)
        .x_label_area_size(AXIS)
        .build_cartesian_2d(start..end, 0.0..rows)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .x_labels((end - start) as usize + 1)
        .x_label_formatter(&|decade| Unit::Seconds.rounded(10f64.powf(*decade)))
        .label_style(font(15))
        .x_desc(axis)
        .draw()?;
    let area = chart.plotting_area();
    for (index, bar) in bars.iter().enumerate() {
        let at = |part: f64| rows - index as f64 - part;
        let (dot, colour) = ((bar.value.log10(), at(0.69)), colour(bar.origin));
        area.draw(&Text::new(bar.label.clone(), (start + (end - start) / 200.0, at(0.1)), font(16)))?;
        area.draw(&PathElement::new([(start, dot.1), dot], colour))?;
        area.draw(&Circle::new(dot, 6, colour.filled()))?;
    }
    Ok(())
}

fn draw_front(dots: &[Dot], [across, upright]: [&str; 2], area: &Area) -> Drawn {
    let span = |value: fn(&Dot) -> f64| {
        let values = || dots.iter().map(value);
        (values().reduce(f64::min).unwrap_or(1.0), values().reduce(f64::max).unwrap_or(10.0))
    };
    let ((left, right), (low, high)) = (span(|dot| dot.x), span(|dot| dot.y));
    let room = (0.15 * (right - left)).max(0.5);
    let mut chart = ChartBuilder::on(area)
        .margin_top(MARGIN)
        .margin_left(MARGIN / 2)
        .margin_right(2 * MARGIN)
        .x_label_area_size(AXIS)
        .y_label_area_size(AXIS + 2 * MARGIN)
        .build_cartesian_2d((left - room).max(0.0)..right + room, low.log10() - 0.1..high.log10() + 0.1)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .x_labels(8)
        .x_label_formatter(&|value| significant(*value, 3))
        .y_label_formatter(&|value| significant(10f64.powf(*value), 3))
        .label_style(font(15))
        .x_desc(across)
        .y_desc(format!("{upright} (logarithmic)"))
        .draw()?;
    let at = |dot: &Dot| (dot.x, dot.y.log10());
    let mut front: Vec<_> = dots.iter().filter(|dot| dot.on_front).map(at).collect();
    front.sort_by(|a, b| a.0.total_cmp(&b.0));
    let area = chart.plotting_area();
    area.draw(&PathElement::new(front, FRONT.stroke_width(2)))?;
    for dot in dots {
        let mark = Circle::new((0, 0), 4, if dot.on_front { FRONT } else { BEHIND }.filled());
        area.draw(&(EmptyElement::at(at(dot)) + mark + Text::new(dot.label.clone(), (6, -14), font(15))))?;
    }
    Ok(())
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

/// They stay apart for the colour-blind.
fn colour(origin: Origin) -> RGBColor {
    match origin {
        Origin::Measured | Origin::MeasuredOnRtl => RGBColor(0x56, 0xb4, 0xe9),
        Origin::Modelled => RGBColor(0x00, 0x9e, 0x73),
        Origin::Quoted => RGBColor(0x55, 0x5d, 0x6b),
        Origin::Fitted => RGBColor(0xe6, 0x9f, 0x00),
        Origin::Mixed => RGBColor(0xcc, 0x79, 0xa7),
    }
}
