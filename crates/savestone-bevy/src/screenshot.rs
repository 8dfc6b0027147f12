//! A screenshot of the primary window as a save's thumbnail.

use std::{
    io::Cursor,
    sync::{Arc, Mutex, PoisonError},
};

use bevy_app::{App, First};
use bevy_ecs::prelude::*;
use bevy_render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy_window::PrimaryWindow;
use image::{DynamicImage, ImageFormat};
use savestone::{
    BoxError, Pending, Saves, StoreError, Thumbnail, ThumbnailSender, ThumbnailSource,
};

use crate::{LoadFinished, resource::PluginState};

/// The picture fits in a square of this many pixels.
const SIZE: u32 = 320;

/// The file waits for its picture, and a minimised window draws none. A visible one takes a few frames.
const FRAMES_TO_WAIT: u32 = 30;

/// In which frames of a game a spare picture is taken: soon after it starts, and then rarely.
const FIRST_SPARE: u32 = 10;
const FRAMES_BETWEEN_SPARES: u32 = 3600;

/// The saves that share a screenshot, since Bevy takes one of a window in each frame.
#[derive(Component, Default)]
struct Wanted {
    senders: Vec<ThumbnailSender>,
    frames: u32,
}

/// The latest picture of this game, for a save after which the game is not drawn again.
#[derive(Resource, Default)]
struct Spare {
    picture: Arc<Mutex<Option<Thumbnail>>>,
    frames: u32,
}

pub(crate) fn install(app: &mut App) {
    app.init_resource::<Spare>()
        .add_systems(First, count_frame)
        .add_observer(
            |_: On<'_, '_, LoadFinished>, mut spare: ResMut<'_, Spare>| *spare = Spare::default(),
        );
}

pub(crate) fn thumbnail(world: &mut World) -> Option<ThumbnailSource> {
    let state = PluginState::of(world);
    if !state.is_last_frame && state.exiting.is_none() {
        let (sender, source) = ThumbnailSource::later();
        if take_screenshot(world, Some(sender)).is_some() {
            return Some(source);
        }
    }
    let spare = world.get_resource::<Spare>()?.picture.lock();
    spare
        .unwrap_or_else(PoisonError::into_inner)
        .clone()
        .map(Into::into)
}

/// `None` without a window.
fn take_screenshot(world: &mut World, sender: Option<ThumbnailSender>) -> Option<()> {
    let mut windows = world.query_filtered::<(), With<PrimaryWindow>>();
    windows.iter(world).next()?;
    let mut wanted = world.query::<&mut Wanted>();
    if let Some(mut wanted) = wanted.iter_mut(world).find(|it| it.frames == 0) {
        wanted.senders.extend(sender);
    } else {
        let senders = sender.into_iter().collect();
        let screenshot = (Screenshot::primary_window(), Wanted { senders, frames: 0 });
        world.spawn(screenshot).observe(deliver);
    }
    Some(())
}

fn count_frame(world: &mut World, wanted: &mut QueryState<&mut Wanted>) {
    for mut wanted in wanted.iter_mut(world) {
        wanted.frames = wanted.frames.saturating_add(1);
        if wanted.frames > FRAMES_TO_WAIT {
            wanted.senders.clear();
        }
    }
    let saves = PluginState::of(world).saves.as_deref();
    let is_playing = saves.is_some_and(Saves::is_in_progress);
    let frames = &mut world.get_resource_or_init::<Spare>().into_inner().frames;
    *frames = if is_playing {
        (*frames + 1) % FRAMES_BETWEEN_SPARES
    } else {
        0
    };
    if *frames == FIRST_SPARE {
        take_screenshot(world, None);
    }
}

fn deliver(
    captured: On<'_, '_, ScreenshotCaptured>,
    mut wanted: Query<'_, '_, &mut Wanted>,
    spare: Res<'_, Spare>,
) {
    let Ok(mut wanted) = wanted.get_mut(captured.entity) else {
        return;
    };
    let (senders, image) = (std::mem::take(&mut wanted.senders), captured.image.clone());
    let spare = Arc::clone(&spare.picture);
    // Scaling takes longer than a frame. The work goes on without its handle.
    drop(Pending::<Result<(), StoreError>>::spawn(async move {
        let picture = image
            .try_into_dynamic()
            .map_err(BoxError::from)
            .and_then(encode);
        *spare.lock().unwrap_or_else(PoisonError::into_inner) = picture.as_ref().ok().cloned();
        tracing::debug!("a screenshot was taken");
        for sender in senders {
            sender.send(
                picture
                    .as_ref()
                    .cloned()
                    .map_err(|error| error.to_string().into()),
            );
        }
        Ok(())
    }));
}

fn encode(image: DynamicImage) -> Result<Thumbnail, BoxError> {
    let mut png = Cursor::new(Vec::new());
    // With HDR, the alpha channel holds brightness.
    let small = image.thumbnail(SIZE, SIZE).into_rgb8();
    small.write_to(&mut png, ImageFormat::Png)?;
    Ok(Thumbnail::new("image/png", png.into_inner()))
}
