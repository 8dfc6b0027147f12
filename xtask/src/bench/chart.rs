//! A bar chart of one run, as SVG.

use super::Figures;

/// The prefix of each side's keys, and its label.
const SIDES: [(&str, &str); 4] = [
    ("savestone", "Savestone"),
    ("baseline", "postcard by hand"),
    ("dynamic_world", "DynamicWorld, postcard"),
    ("moonshine", "moonshine-save"),
];
const PANELS: [(&str, &str); 3] = [
    ("save_ms", "Save, ms"),
    ("load_ms", "Load, ms"),
    ("mb", "Size, MB"),
];

const LABEL_WIDTH: usize = 170;
const PANEL_WIDTH: usize = 220;
const LONGEST_BAR: f64 = 160.0;
const ROW_HEIGHT: usize = 26;
const TOP: usize = 34;

pub(super) fn draw(figures: &Figures) -> String {
    let figure = |side: &str, panel: &str| figures.get(&format!("{side}_{panel}")).copied();
    let sides: Vec<_> = SIDES
        .iter()
        .filter(|(side, _)| figure(side, "mb").is_some())
        .collect();
    let (width, height) = (
        LABEL_WIDTH + PANELS.len() * PANEL_WIDTH,
        TOP + sides.len() * ROW_HEIGHT + 8,
    );
    let mut lines = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="13" fill="#222">"##
        ),
        format!(r#"<rect width="{width}" height="{height}" fill="white"/>"#),
    ];
    let text = |x: usize, y: usize, text: &str| format!(r#"<text x="{x}" y="{y}">{text}</text>"#);
    let row = |index: usize| TOP + index * ROW_HEIGHT;
    lines.extend(
        sides
            .iter()
            .enumerate()
            .map(|(index, (_, label))| text(8, row(index) + 14, label)),
    );
    for (column, (panel, title)) in PANELS.into_iter().enumerate() {
        let left = LABEL_WIDTH + column * PANEL_WIDTH;
        let values: Vec<_> = sides
            .iter()
            .map(|(side, _)| figure(side, panel).unwrap_or_default())
            .collect();
        let highest = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        lines.push(text(left, 20, title));
        for (index, value) in values.into_iter().enumerate() {
            let (top, length) = (row(index), (value / highest * LONGEST_BAR).ceil() as usize);
            let colour = if index == 0 { "#1f7a5c" } else { "#9aa3ad" };
            lines.push(format!(
                r#"<rect x="{left}" y="{top}" width="{length}" height="18" fill="{colour}"/>"#
            ));
            lines.push(text(left + length + 6, top + 14, &format!("{value:.1}")));
        }
    }
    lines.push("</svg>\n".to_owned());
    lines.join("\n")
}
