use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{prelude::*, uuid::Uuid};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use savestone::Code;
use savestone_bevy::{by_asset_path, prelude::*};

use crate::game::{Tag, of, round_trip};

#[derive(Asset, TypePath)]
struct Picture;

#[derive(Component)]
struct Icon(Handle<Picture>);

fn register(app: &mut App) {
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()))
        .init_asset::<Picture>()
        .save_component(by_asset_path("icon", |icon: &Icon| &icon.0, Icon))
        .configure_saves(|saves| {
            let migrations = saves.register().migrations();
            migrations.rename_asset("old.png", "new.png");
            Ok(())
        });
}

#[test]
fn handles_come_back_by_path_label_redirect_or_uuid() {
    let built_in = Handle::<Picture>::from(Uuid::from_u128(77));
    let mut app = round_trip(register, |world| {
        for (tag, path) in [(1, "atlas.png#sword"), (2, "old.png")] {
            let handle = world.resource::<AssetServer>().load(path);
            world.spawn((Saved, Tag(tag), Icon(handle)));
        }
        world.spawn((Saved, Tag(3), Icon(built_in.clone())));
    });
    let mut icon = |tag| of::<Icon>(app.world_mut(), tag).unwrap().0.clone();
    assert_eq!(icon(1).path().unwrap().to_string(), "atlas.png#sword");
    assert_eq!(icon(2).path().unwrap().to_string(), "new.png");
    assert_eq!(icon(3), built_in);
}

#[test]
fn an_asset_without_a_path_is_left_out_with_a_warning() {
    let mut app = round_trip(register, |world| {
        let handle = world.resource_mut::<Assets<Picture>>().add(Picture);
        world.spawn((Saved, Tag(1), Icon(handle)));
    });
    let report = app.world_mut().load_game("slot").unwrap();
    assert_eq!(report.notes().count_code(Code::MISSING_ASSET), 1);
    assert!(of::<Icon>(app.world_mut(), 1).is_none());
}
