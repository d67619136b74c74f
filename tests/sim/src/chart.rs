//! Line charts in SVG, for the docs.

use std::{ops::Range, path::Path};

use anyhow::{Context, Result};
use plotters::prelude::*;

/// Okabe and Ito's colours, which stay distinct under colour blindness.
const COLOURS: [RGBColor; 4] =
    [RGBColor(213, 94, 0), RGBColor(0, 114, 178), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];
const FONT: &str = "sans-serif";

pub(crate) struct Chart<'a> {
    pub(crate) title: &'a str,
    pub(crate) x: (&'a str, Range<f64>),
    pub(crate) y: (&'a str, Range<f64>),
    pub(crate) lines: Vec<(String, Vec<(f64, f64)>)>,
    pub(crate) legend: SeriesLabelPosition,
}

impl Chart<'_> {
    pub(crate) fn draw(self, file: &Path) -> Result<()> {
        let area = SVGBackend::new(file, (720, 380)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption(format!("{} (simulated)", self.title), (FONT, 20))
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(60)
            .build_cartesian_2d(self.x.1, self.y.1)?;
        let plain = |value: &f64| format!("{}", (value * 100.0).round() / 100.0);
        (chart.configure_mesh())
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style((FONT, 16))
            .x_desc(self.x.0)
            .y_desc(self.y.0)
            .x_label_formatter(&plain)
            .y_label_formatter(&plain)
            .draw()?;
        for ((name, points), colour) in self.lines.into_iter().zip(COLOURS.iter().cycle()) {
            let stroke = colour.stroke_width(2);
            (chart.draw_series(LineSeries::new(points, stroke))?)
                .label(name)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], stroke));
        }
        (chart.configure_series_labels())
            .position(self.legend)
            .label_font((FONT, 16))
            .background_style(WHITE)
            .draw()?;
        area.present().with_context(|| format!("cannot write {}", file.display()))
    }
}
