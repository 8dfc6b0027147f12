use std::sync::Mutex;
use std::time::Duration;

use savestone_store::*;

use super::proxy::{Fate, Proxy};
use super::*;
use crate::support::fails;

#[test]
fn keys_are_in_no_log_error_or_debug_text_even_when_the_server_echoes_them() {
    let log = tempfile::NamedTempFile::new().unwrap();
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::TRACE)
        .with_writer(Mutex::new(log.reopen().unwrap()))
        .init();

    let mut shown = String::new();
    for status in [403, 503, 400] {
        let proxy = Proxy::start(None, move |_, _| Fate::Refuse(status, "No"));
        let keys = S3Credentials::session(KEY_ID, SECRET, "dummy-token");
        let options = signed_with(proxy.port, "saves", keys).with_retries(1);
        let store = S3Store::new(options.clone()).unwrap();
        let errors = [
            store.list(&StorePath::root(), None).wait().err(),
            store.read(&path("x"), 0..9).wait().err(),
            store
                .put(&path("x"), "x".into(), Precondition::Absent)
                .wait()
                .err(),
            store.delete(&path("x"), None).wait().err(),
        ];
        for error in errors.map(Option::unwrap) {
            shown += &format!("{error} {error:?} {options:?} {store:?}\n");
        }
        let echoed = proxy.requests("DELETE").concat();
        assert!(echoed.contains(KEY_ID) && echoed.contains("dummy-token"));
    }
    shown += &std::fs::read_to_string(log.path()).unwrap();
    assert!(shown.contains("trying an S3 request again"));
    assert!(!shown.contains("dummy"), "{shown}");
}

#[test]
fn a_bad_setting_is_named_before_anything_is_sent() {
    let proxy = Proxy::start(None, |_, _| Fate::Refuse(500, ""));
    let good = || options(proxy.port, "");
    let host = format!("127.0.0.1:{}", proxy.port);
    let keyed = |id, secret| signed_with(proxy.port, "saves", S3Credentials::keys(id, secret));
    for (options, setting) in [
        (signed_with(proxy.port, "", keys()), "bucket"),
        (signed_with(proxy.port, "s3://saves", keys()), "bucket"),
        (good().with_region("eu west"), "region"),
        (good().with_endpoint(&host), "endpoint"),
        (good().with_endpoint(format!("http://{host} ")), "endpoint"),
        (
            good().with_endpoint(format!("http://{host}99999")),
            "endpoint",
        ),
        (
            good().with_endpoint(format!("http://a:{SECRET}@{host}")),
            "endpoint",
        ),
        (good().with_prefix("ann/../bob"), "prefix"),
        (good().with_timeout(Duration::ZERO), "timeout"),
        (keyed("", SECRET), "key id"),
        (keyed("dummy\nid", SECRET), "key id"),
    ] {
        assert!(!format!("{options:?}").contains("dummy"));
        let message = fails!(S3Store::new(options), StoreError::InvalidSetting { .. });
        assert!(
            message.contains(setting) && !message.contains("dummy"),
            "{message}"
        );
    }
    let store = S3Store::new(good()).unwrap();
    fails!(
        store.delete(&StorePath::root(), None).wait(),
        StoreError::EmptyName
    );
    assert_eq!(proxy.requests(""), [""; 0]);
}
