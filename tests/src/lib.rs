//! Tests of the whole system, through its public API.
