//! A screenshot of the primary window as a save's thumbnail.

use std::io::Cursor;

use bevy_ecs::prelude::*;
use bevy_render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy_window::PrimaryWindow;
use image::{DynamicImage, ImageFormat};
use savestone::{BoxError, Pending, StoreError, Thumbnail, ThumbnailSender, ThumbnailSource};

/// The picture fits in a square of this many pixels.
const SIZE: u32 = 320;

/// The file waits for its picture, and a minimised window draws none. A visible one takes a few frames.
const FRAMES: u32 = 30;

/// The saves that share a screenshot, since Bevy takes one of a window in each frame.
#[derive(Component, Default)]
pub(crate) struct Wanted {
    senders: Vec<ThumbnailSender>,
    frames: u32,
}

/// `None` in an app without a window.
pub(crate) fn request(world: &mut World) -> Option<ThumbnailSource> {
    let mut windows = world.query_filtered::<(), With<PrimaryWindow>>();
    windows.iter(world).next()?;
    let (sender, source) = ThumbnailSource::later();
    let mut wanted = world.query::<&mut Wanted>();
    if let Some(mut wanted) = wanted.iter_mut(world).find(|it| it.frames == 0) {
        wanted.senders.push(sender);
    } else {
        let senders = vec![sender];
        let screenshot = (Screenshot::primary_window(), Wanted { senders, frames: 0 });
        world.spawn(screenshot).observe(deliver);
    }
    Some(source)
}

pub(crate) fn give_up_on_late_ones(mut wanted: Query<'_, '_, &mut Wanted>) {
    for mut wanted in &mut wanted {
        wanted.frames = wanted.frames.saturating_add(1);
        if wanted.frames > FRAMES {
            wanted.senders.clear();
        }
    }
}

fn deliver(captured: On<'_, '_, ScreenshotCaptured>, mut wanted: Query<'_, '_, &mut Wanted>) {
    let Ok(mut wanted) = wanted.get_mut(captured.entity) else {
        return;
    };
    let (senders, image) = (std::mem::take(&mut wanted.senders), captured.image.clone());
    // Scaling takes longer than a frame. The work goes on without its handle.
    drop(Pending::<Result<(), StoreError>>::spawn(async move {
        let picture = image
            .try_into_dynamic()
            .map_err(BoxError::from)
            .and_then(encode);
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
