use crate::Result;
use crate::report::{Page, ProbeTable, rounded};

use super::arguments::Probe;
use super::output::{Progress, print};

pub fn probe(Probe { body, from, to, samples, csv, html, common }: &Probe) -> Result<()> {
    let scene = common.start()?;
    common.check_outputs(csv.iter().chain(html), scene.files())?;
    let (model, body) = (scene.build()?, scene.body(body)?);
    let mut table = csv.as_deref().map(ProbeTable::create).transpose()?;
    let (progress, mut probes) = (Progress::bar(), Vec::new());
    for index in 0..*samples {
        let fraction = f64::from(index) / f64::from((samples - 1).max(1));
        let position = *from * (1.0 - fraction) + *to * fraction;
        let probe = model.probe(body, position)?;
        table.as_mut().map_or(Ok(()), |table| table.add(position, probe))?;
        probes.push((position, probe));
        progress.report(fraction, String::new);
    }
    drop(progress);
    table.map_or(Ok(()), ProbeTable::finish)?;
    html.as_deref().map_or(Ok(()), |html| {
        Page::of_probe(&common.title(), &model, body, &probes).write(html)
    })?;

    let rows: Vec<_> =
        probes.iter().map(|&(position, probe)| ProbeTable::row(position, probe)).collect();

    let column = |(index, name): (usize, &str)| {
        (name.to_owned(), rows.iter().map(|row| row[index]).collect())
    };
    let columns: serde_json::Map<_, _> =
        ProbeTable::HEADER.into_iter().enumerate().map(column).collect();
    print(common.json, &columns, || {
        let lines = [ProbeTable::HEADER.map(String::from)]
            .into_iter()
            .chain(rows.iter().map(|row| row.map(rounded)));
        lines.map(|cells| cells.map(|cell| format!("{cell:>13}")).concat() + "\n").collect()
    })
}
