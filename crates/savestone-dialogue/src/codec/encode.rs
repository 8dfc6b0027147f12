//! The payload's layout. Struct fields and ordered maps fix the order of every key, and there are
//! no floats, so no serde_json feature can change the bytes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{EncodeSnapshotError, FORMAT, FORMAT_VERSION};
use crate::{
    CheckOutcome, ChoiceId, NodeId, RoleId, Snapshot, limits::MAX_JSON_BYTES,
    snapshot::Conversation,
};

#[derive(Serialize)]
struct Envelope<'a> {
    format: &'static str,
    version: u32,
    snapshot: Payload<'a>,
}

#[derive(Serialize)]
struct Payload<'a> {
    definitions: BTreeSet<&'a str>,
    history: Vec<HistoryEntry<'a>>,
    checks: Vec<CheckEntry<'a>>,
    active: Option<Active<'a>>,
    next_activation_ordinal: u64,
}

#[derive(Serialize)]
struct HistoryEntry<'a> {
    dialogue: &'a str,
    context: &'a str,
    visited: &'a BTreeMap<NodeId, u32>,
    chosen: &'a BTreeMap<ChoiceId, u32>,
}

#[derive(Serialize)]
struct CheckEntry<'a> {
    dialogue: &'a str,
    context: &'a str,
    node: &'a str,
    attempts: u32,
    passed: bool,
}

#[derive(Serialize)]
struct Active<'a> {
    context: &'a str,
    required_roles: &'a BTreeSet<RoleId>,
    frames: Vec<FrameEntry<'a>>,
}

#[derive(Serialize)]
struct FrameEntry<'a> {
    dialogue: &'a str,
    node: &'a str,
    activation_scope: &'a str,
    activation_ordinal: u64,
}

impl Snapshot {
    /// Writes compact UTF-8 JSON. Equal snapshots give equal bytes.
    ///
    /// ```
    /// use savestone_dialogue::Snapshot;
    ///
    /// let bytes = Snapshot::default().encode()?;
    /// assert!(bytes.starts_with(br#"{"format":"DialogueRuntimeSnapshot","version":3,"#));
    /// # Ok::<(), savestone_dialogue::EncodeSnapshotError>(())
    /// ```
    pub fn encode(&self) -> Result<Vec<u8>, EncodeSnapshotError> {
        let envelope = Envelope {
            format: FORMAT,
            version: FORMAT_VERSION,
            snapshot: payload(self),
        };
        let bytes = serde_json::to_vec(&envelope)
            .map_err(|error| EncodeSnapshotError::Json(error.into()))?;
        if bytes.len() > MAX_JSON_BYTES {
            return Err(EncodeSnapshotError::TooLarge(bytes.len()));
        }
        Ok(bytes)
    }
}

fn payload(snapshot: &Snapshot) -> Payload<'_> {
    let (mut history, mut checks) = (Vec::new(), Vec::new());
    for (dialogue, context, record) in snapshot.history.records() {
        let (dialogue, context) = (dialogue.as_str(), context.as_str());
        if !record.visited.is_empty() || !record.chosen.is_empty() {
            history.push(HistoryEntry {
                dialogue,
                context,
                visited: &record.visited,
                chosen: &record.chosen,
            });
        }
        checks.extend(record.checks.iter().map(|(node, state)| CheckEntry {
            dialogue,
            context,
            node: node.as_str(),
            attempts: state.attempts,
            passed: state.last == CheckOutcome::Success,
        }));
    }
    let running = snapshot.stack().iter().map(|frame| &frame.dialogue);
    let mentioned = snapshot.history.0.keys().chain(running);
    Payload {
        definitions: mentioned.map(|id| id.as_str()).collect(),
        history,
        checks,
        active: snapshot.active.as_ref().map(active),
        next_activation_ordinal: snapshot.next_ordinal,
    }
}

fn active(conversation: &Conversation) -> Active<'_> {
    let frames = conversation.frames.iter().map(|frame| FrameEntry {
        dialogue: frame.dialogue.as_str(),
        node: frame.node.as_str(),
        activation_scope: frame.scope.as_str(),
        activation_ordinal: frame.ordinal,
    });
    Active {
        context: conversation.context.as_str(),
        required_roles: &conversation.roles,
        frames: frames.collect(),
    }
}
