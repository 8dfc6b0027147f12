//! Reading many regions out of their packs, in few requests.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use savestone_format::packs::{PackedWorld, Piece, Place, StoredRegion};
use savestone_format::{Limits, Region, RegionName, Section, WriteOptions};

use super::error::PackError;
use super::pack::Pack;

/// Neighbours within this many bytes are read together.
const WINDOW: u64 = 1 << 20;

/// Orders places so that neighbours follow each other.
pub(super) fn position(place: &Place) -> (u32, u64) {
    (place.address.pack.get(), place.range.start)
}

/// Reads bodies in the order of their [`position`].
#[derive(Default)]
pub(super) struct Bodies {
    /// What was read last, and its position.
    window: ((u32, u64), Bytes),
}

impl Bodies {
    /// The body at `place`, decrypted. `later` are the places that will be asked for next.
    pub(super) async fn read(
        &mut self,
        place: &Place,
        later: impl Iterator<Item = &Place>,
    ) -> Result<Bytes, PackError> {
        let pack = Pack::of(place).ok_or(savestone_format::FormatError::NeedsPacks)?;
        let (range, (address, start)) = (&place.range, position(place));
        let ((own, first), bytes) = &self.window;
        if *own != address || start < *first || range.end > first + bytes.len() as u64 {
            let near = later.take_while(|it| {
                position(it).0 == address && (range.end..start + WINDOW).contains(&it.range.end)
            });
            let end = near.last().map_or(range.end, |it| it.range.end);
            let bytes = match pack.read(&(start..end)).await {
                // The damage may be in a neighbour.
                Err(PackError::Faults(_)) if end > range.end => pack.read(range).await,
                bytes => bytes,
            };
            self.window = ((address, start), bytes?);
        }
        let ((_, first), bytes) = &self.window;
        let stored = bytes.slice((start - first) as usize..(range.end - first) as usize);
        pack.body(stored, start)
    }
}

/// Calls `visit` with the content of each piece that is not in memory, or with the reason why that
/// cannot be read.
pub(super) async fn read_pieces<'a>(
    regions: impl Iterator<Item = (&'a RegionName, &'a StoredRegion)>,
    limits: &Limits,
    mut visit: impl FnMut(&'a RegionName, &'a Piece, Result<Region, PackError>) -> Result<(), PackError>,
) -> Result<(), PackError> {
    let mut wanted = Vec::new();
    for (name, region) in regions {
        let absent = region.pieces().filter(|piece| piece.content().is_none());
        wanted.extend(absent.filter_map(|piece| Some((piece.place()?, name, piece))));
    }
    wanted.sort_by_key(|(place, ..)| position(place));
    let places: Vec<_> = wanted.iter().map(|(place, ..)| place).collect();
    let mut bodies = Bodies::default();
    for (index, (place, name, piece)) in wanted.iter().enumerate() {
        let body = bodies
            .read(place, places[index + 1..].iter().copied())
            .await;
        let mut region = body.and_then(|body| Ok(piece.decode(place, &body, limits)?));
        if let Err(PackError::Faults(faults)) = &mut region {
            (faults.iter_mut()).for_each(|fault| fault.regions = vec![(*name).clone()]);
        }
        visit(name, piece, region)?;
    }
    Ok(())
}

/// The content of a region that has been read, so that it can be entered at once.
#[derive(Debug, Default)]
pub struct Fetched(Vec<(Piece, Section<Region>)>);

impl Fetched {
    /// Puts the content in memory, for all that share the region.
    pub fn keep(self) {
        (self.0.into_iter()).for_each(|(piece, content)| piece.keep(content));
    }
}

pub(crate) async fn fetch_pieces(
    name: &RegionName,
    region: &StoredRegion,
    limits: &Limits,
) -> Result<Fetched, PackError> {
    // What is in memory now may be evicted before the rest has come.
    let present = region
        .pieces()
        .filter_map(|it| Some((it.clone(), it.content()?)));
    let mut fetched = Fetched(present.collect());
    let keep = |_, piece: &Piece, content: Result<_, _>| {
        fetched.0.push((piece.clone(), Section::new(content?)));
        Ok(())
    };
    read_pieces([(name, region)].into_iter(), limits, keep).await?;
    Ok(fetched)
}

/// A copy of `world` that needs no pack. The running game's own regions stay where they are.
pub(crate) async fn in_memory(
    world: &PackedWorld,
    options: &WriteOptions,
) -> Result<PackedWorld, PackError> {
    world.check_fits_one_file(&options.limits)?;
    let mut regions = BTreeMap::<RegionName, StoredRegion>::new();
    let mut add = |name: &RegionName, piece: Piece| match regions.get_mut(name) {
        Some(region) => region.push(piece),
        None => drop(regions.insert(name.clone(), piece.into())),
    };
    // Each piece is looked at once, since the game may evict it or fetch it meanwhile.
    let mut absent = Vec::new();
    for (name, region) in world.regions.iter() {
        for piece in region.pieces() {
            match piece.content() {
                Some(content) => add(name, Piece::new(piece.members().clone(), content)),
                None => absent.push((name, StoredRegion::from(piece.detached()))),
            }
        }
    }
    let absent = absent
        .iter()
        .map(|(name, region)| (*name, region))
        .collect::<Vec<_>>();
    read_pieces(
        absent.into_iter(),
        &options.limits,
        |name, piece, content| {
            let content = Section::new(content?);
            content.pack(options)?;
            add(name, Piece::new(piece.members().clone(), content));
            Ok(())
        },
    )
    .await?;
    Ok(PackedWorld {
        regions: Arc::new(regions),
        placed: Arc::clone(&world.placed),
    })
}
