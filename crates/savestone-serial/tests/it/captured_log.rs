//! Collects what the current thread logs.

use std::{cell::RefCell, io, sync::Once};

thread_local!(static LOG: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

struct ThreadLog;

impl io::Write for ThreadLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.with_borrow_mut(|log| log.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The lines that `code` logs, each as its level and its message.
pub(crate) fn logged(code: impl FnOnce()) -> Vec<String> {
    // Global, since a scoped subscriber misses call sites that another test's thread reaches first.
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        tracing_subscriber::fmt()
            .without_time()
            .with_target(false)
            .with_writer(|| ThreadLog)
            .init();
    });
    LOG.take();
    code();
    String::from_utf8(LOG.take())
        .unwrap()
        .lines()
        .map(|line| line.trim().to_owned())
        .collect()
}
