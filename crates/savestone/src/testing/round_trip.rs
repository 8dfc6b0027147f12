use std::{collections::BTreeMap, fmt::Debug};

use savestone_format::{Encoding, Limits, ReadOptions, Record, SaveGame};
use savestone_runtime::Engine;
use savestone_serial::{BoxError, ImportReport, Severity, Value, read_values};

use super::{
    Failure, Testable,
    debug_diff::differences,
    game::{in_session, start},
    literal,
};
use crate::{LoadRequest, SaveRequest};

/// Finds state that a save and a load do not bring back.
///
/// It lets `play` change a game from `setup`, saves that, and loads the save into a second game.
/// `view` must then give the same for both, and a save of the second must hold the same as the first.
///
/// Views are compared by their `Debug` output, so they show `#[serde(skip)]` fields and components
/// that were never registered. The order of maps and sets does not count. Entity handles and the
/// order of queries do change, so collect actors into a map by a name of their own. `|_| ()` leaves
/// only the comparison of the saves.
///
/// ```
/// use savestone::{BoxError, Saves, Slots, testing::{TestGame, check_round_trip}};
///
/// struct Weather { rain: u8 }
///
/// let failure = check_round_trip(
///     || Ok(TestGame::new(<Saves>::new(Slots::in_memory()), ()).lend(Weather { rain: 0 })),
///     |game| {
///         game.state_mut::<Weather>().unwrap().rain = 80;
///         Ok(())
///     },
///     |game| game.state::<Weather>().unwrap().rain,
/// );
/// // Nothing saves the weather.
/// assert_eq!(failure.unwrap_err().problems(), ["view: was 80, came back as 0"]);
/// ```
pub fn check_round_trip<E: Engine, G: Testable<E>, V: Debug>(
    mut setup: impl FnMut() -> Result<G, BoxError>,
    play: impl FnOnce(&mut G) -> Result<(), BoxError>,
    mut view: impl FnMut(&mut G) -> V,
) -> Result<(), Failure> {
    let mut played = start(&mut setup)?;
    play(&mut played).map_err(|cause| Failure::caused("the game could not be played", cause))?;
    let before = format!("{:?}", view(&mut played));
    let saved = in_session(&mut played, |session| session.save(SaveRequest::bytes()))?
        .map_err(|cause| Failure::caused("the game could not be saved", cause))?;
    // An engine or a game may allow only one instance at a time.
    drop(played);

    let mut loaded = start(&mut setup)?;
    let request = LoadRequest::bytes(saved.bytes.clone());
    let report = in_session(&mut loaded, |session| session.load(request))?
        .map_err(|cause| Failure::caused("the save could not be loaded", cause))?;
    let mut problems = differences("view", &before, &format!("{:?}", view(&mut loaded)));
    problems.extend(losses("saving", saved.notes()));
    problems.extend(losses("loading", report.notes()));

    let again = in_session(&mut loaded, |session| session.save(SaveRequest::bytes()))?
        .map_err(|cause| Failure::caused("the loaded game could not be saved", cause))?;
    let slots = in_session(&mut loaded, |session| session.saves().slots())?;
    let [first, second] = [saved.bytes, again.bytes].map(|file| {
        contents(file, slots.read_options())
            .map_err(|cause| Failure::caused("the save could not be read", cause))
    });
    problems.extend(compare(&first?, &second?));

    if problems.is_empty() {
        return Ok(());
    }
    Err(Failure::new("a save and a load do not bring the game back", problems).with_advice(
        "Look for state that is not registered, is marked `#[serde(skip)]`, or is on an entity that is not saved.",
    ))
}

fn losses(doing: &str, notes: &ImportReport) -> Vec<String> {
    let messages = notes.messages().iter();
    let losses = messages.filter(|message| message.severity > Severity::Info);
    losses
        .map(|message| format!("while {doing}: {message}"))
        .collect()
}

/// Everything in a save, by a description of its place.
type Contents = BTreeMap<String, (Value, Shown)>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shown {
    Whole,
    /// An opaque payload, which may also be sensitive.
    Never,
}

fn compare(first: &Contents, second: &Contents) -> Vec<String> {
    let mut problems = Vec::new();
    for (place, (before, shown)) in first {
        match second.get(place) {
            None => problems.push(format!("{place}: is gone after the load")),
            Some((after, _)) if literal::same_but_for_order(before, after) => {}
            Some(_) if *shown == Shown::Never => {
                problems.push(format!("{place}: holds other bytes after the load"));
            }
            Some((after, _)) => {
                problems.extend(differences(
                    place,
                    &literal::write(before),
                    &literal::write(after),
                ));
            }
        }
    }
    let added = second.keys().filter(|place| !first.contains_key(*place));
    problems.extend(added.map(|place| format!("{place}: is only there after the load")));
    problems
}

fn contents(file: Vec<u8>, options: &ReadOptions) -> Result<Contents, BoxError> {
    let game = SaveGame::from_bytes(file.into(), options)?;
    let limits = &options.limits;
    let mut contents = Contents::new();
    for (name, section) in &game.statics {
        contents.insert(
            format!("saved {name:?}"),
            record(&*section.open(limits)?, limits)?,
        );
    }
    for (key, object) in &game.objects.open(limits)?.records {
        contents.insert(
            format!("saved model {:?}", key.as_str()),
            record(&object.record, limits)?,
        );
    }
    for (id, contributor) in &game.contributors {
        contents.insert(
            format!("saved contributor {id:?}"),
            opaque(&contributor.payload),
        );
    }
    for (name, section) in &game.regions {
        let region = section.open(limits)?;
        for data in &region.data {
            let place = format!("saved region {:?}, {:?}", name.as_str(), data.type_name);
            contents.insert(place, record(data, limits)?);
        }
        for id in region.members.iter() {
            let home = Value::String(name.as_str().to_owned());
            contents.insert(format!("saved actor {id}"), (home, Shown::Whole));
        }
        for block in region
            .blocks
            .iter()
            .filter(|block| block.encoding == Encoding::Values)
        {
            for (id, value) in block
                .ids
                .iter()
                .zip(read_values(&block.bytes, &limits.values)?)
            {
                contents.insert(
                    format!("saved actor {id}, {:?}", block.type_name),
                    (value, Shown::Whole),
                );
            }
        }
    }
    Ok(contents)
}

fn record(record: &Record, limits: &Limits) -> Result<(Value, Shown), BoxError> {
    if record.encoding != Encoding::Values {
        return Ok(opaque(&record.bytes));
    }
    let value = read_values(&record.bytes, &limits.values)?.pop();
    Ok((value.unwrap_or(Value::Unit), Shown::Whole))
}

/// A map in an opaque payload comes in any order, so only the bytes' counts can be compared.
fn opaque(payload: &[u8]) -> (Value, Shown) {
    let value = match read_values(payload, &savestone_serial::ValueLimits::default()) {
        Ok(values) => Value::Seq(values),
        Err(_) => {
            let mut bytes = payload.to_vec();
            bytes.sort_unstable();
            Value::Bytes(bytes)
        }
    };
    (value, Shown::Never)
}
