//! The level data: a row of rooms, each a scene.

use std::collections::HashMap;

use bevy::prelude::*;
use savestone_bevy::prelude::*;

use crate::{Coin, STEP};

const ROOMS: [(&str, Color); 3] = [
    ("hall", Color::srgb_u8(60, 90, 130)),
    ("garden", Color::srgb_u8(60, 120, 80)),
    ("vault", Color::srgb_u8(130, 70, 70)),
];
const WIDTH: f32 = 5.0 * STEP;
pub const END: f32 = ROOMS.len() as f32 * WIDTH - STEP;

/// Each room's scene, and the middle of its floor.
#[derive(Resource)]
pub struct Rooms(HashMap<RegionName, (Handle<WorldAsset>, f32)>);

impl Rooms {
    pub fn scene(&self, room: &RegionName) -> Option<WorldAssetRoot> {
        Some(WorldAssetRoot(self.0.get(room)?.0.clone()))
    }

    /// The room at `x`, and the neighbour that is in sight.
    pub fn near(&self, x: f32) -> Vec<RegionName> {
        let near = self.0.iter().filter(|(_, room)| (room.1 - x).abs() < WIDTH);
        near.map(|(name, _)| name.clone()).collect()
    }
}

/// A larger game would load these from glTF or scene files.
pub fn plugin(app: &mut App) {
    let mut scenes = app.world_mut().resource_mut::<Assets<WorldAsset>>();
    let rooms = (0_u8..).zip(ROOMS).map(|(index, (name, colour))| {
        let middle = f32::from(index) * WIDTH + 2.0 * STEP;
        let mut room = World::new();
        let floor = Sprite::from_color(colour, Vec2::new(WIDTH - 8.0, 260.0));
        room.spawn((floor, Transform::from_xyz(middle, 0.0, -2.0)));
        for (side, offset) in [("west", -STEP), ("east", STEP)] {
            room.spawn((
                Placed::new(format!("{name}/{side} coin")),
                Coin(10_u32.pow(index.into())),
                Sprite::from_color(Color::srgb_u8(250, 200, 60), Vec2::splat(22.0)),
                Transform::from_xyz(middle + offset, 0.0, -1.0),
            ));
        }
        (name.into(), (scenes.add(WorldAsset::new(room)), middle))
    });
    let rooms = Rooms(rooms.collect());
    app.insert_resource(rooms);
}
