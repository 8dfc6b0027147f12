//! What is particular to hecs. The conformance suite covers the rest.

mod hierarchy;
mod markers;
mod references;
