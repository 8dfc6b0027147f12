//! Hands a save to the player as a file, and takes one back.

use std::time::Duration;

use js_sys::{Array, Uint8Array};
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, File, HtmlAnchorElement, HtmlElement, HtmlInputElement, Url};

use super::js::{self, Exception};
use crate::{Pending, Reply, SaveOptions, Slots, StoreError, Written, names};

impl Slots {
    /// Starts the browser's download of the slot's file, named as it would be on a desktop. Whether
    /// the player keeps it is not known to the page.
    pub fn download(&self, name: &str) -> Reply<()> {
        let (file, name) = (self.export(name), name.to_owned());
        spawn(async move {
            let (bytes, stem) = (file.await?, names::checked_stem(&name)?);
            offer(&format!("{stem}.sav"), &bytes).map_err(|thrown| denied(&name, thrown))
        })
    }

    /// Lets the player pick a file, and [imports](Self::import) it into the slot. Gives `None` if
    /// the player cancels. Other operations go on while the dialog is open.
    ///
    /// Browsers open the dialog only just after a click or key press; at other times this fails
    /// with [`StoreError::Denied`].
    pub fn upload(&self, name: &str, options: SaveOptions) -> Reply<Option<Written>> {
        let (slots, name) = (self.clone(), name.to_owned());
        spawn(async move {
            names::check(&name)?;
            let Some(file) = pick().await.map_err(|thrown| denied(&name, thrown))? else {
                return Ok(None);
            };
            let len = file.size() as u64;
            (slots.read_options().limits.check_file_len(len))
                .map_err(|error| StoreError::reading(&name, error))?;
            let failed = |source| StoreError::Io {
                location: file.name(),
                source,
            };
            let content = JsFuture::from(file.array_buffer()).await;
            let content = content.map_err(|thrown| failed(Exception::from(thrown).into()))?;
            // A page has little memory, and the player may have picked a huge file.
            let mut bytes = Vec::new();
            let content = Uint8Array::new(&content);
            let len = content.length() as usize;
            (bytes.try_reserve_exact(len)).map_err(|error| failed(error.into()))?;
            bytes.resize(len, 0);
            content.copy_to(&mut bytes);
            slots.import(&name, bytes, options).await.map(Some)
        })
    }
}

fn spawn<T: 'static>(work: impl Future<Output = Result<T, StoreError>> + 'static) -> Reply<T> {
    let (completer, pending) = Pending::channel();
    spawn_local(async move { completer.complete(work.await) });
    pending
}

fn denied(slot: &str, thrown: JsValue) -> StoreError {
    StoreError::Denied {
        location: slot.into(),
        source: Exception::from(thrown).into(),
    }
}

/// An element that is part of the page while this lives, as some browsers require.
struct Hidden<T: AsRef<HtmlElement>>(T);

impl<T: AsRef<HtmlElement> + JsCast> Hidden<T> {
    fn new(tag: &str) -> Result<Self, JsValue> {
        let page = web_sys::window().and_then(|window| window.document());
        let (page, body) = (page.as_ref())
            .and_then(|page| Some((page, page.body()?)))
            .ok_or_else(|| js_sys::Error::new("there is no page here, as in a worker"))?;
        let element: HtmlElement = page.create_element(tag)?.unchecked_into();
        element.set_hidden(true);
        body.append_child(&element)?;
        Ok(Self(element.unchecked_into()))
    }
}

impl<T: AsRef<HtmlElement>> Drop for Hidden<T> {
    fn drop(&mut self) {
        self.0.as_ref().remove();
    }
}

fn offer(file_name: &str, bytes: &[u8]) -> Result<(), JsValue> {
    let link = Hidden::<HtmlAnchorElement>::new("a")?;
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)))?;
    let url = Url::create_object_url_with_blob(&blob)?;
    link.0.set_href(&url);
    link.0.set_download(file_name);
    link.0.click();
    // No event tells when the browser has finished with it.
    let release = Closure::once_into_js(move || Url::revoke_object_url(&url));
    js::set_timeout(release.unchecked_ref(), Duration::from_secs(60)).map(drop)
}

async fn pick() -> Result<Option<File>, JsValue> {
    let input = Hidden::<HtmlInputElement>::new("input")?;
    input.0.set_type("file");
    let (answered, settle) = js::signal();
    for event in ["change", "cancel"] {
        input.0.add_event_listener_with_callback(event, &settle)?;
    }
    // Unlike `click`, this throws when the browser refuses.
    input.0.show_picker()?;
    answered.await?;
    Ok(input.0.files().and_then(|files| files.get(0)))
}
