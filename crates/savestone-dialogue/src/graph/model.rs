//! Dialogues as an author writes them.

use crate::{ChoiceId, DialogueId, NodeId, RoleId};

/// A graph of nodes with stable ids. [`Graphs`](crate::Graphs) checks it.
///
/// ```
/// use savestone_dialogue::{Choice, Dialogue, Graphs, Line, Node};
///
/// let inn = Dialogue::new("inn", "greet")
///     .role("host")
///     .node(
///         "greet",
///         Line::new("What will it be?")
///             .by("host")
///             .choice(Choice::new("ale", "An ale.", "pour").once())
///             .choice(Choice::new("leave", "Nothing.", "done")),
///     )
///     .node("pour", Node::action("give ale", "greet"))
///     .node("done", Node::end());
/// let graphs = Graphs::new([inn])?;
/// # Ok::<(), savestone_dialogue::GraphError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Dialogue {
    pub(crate) id: DialogueId,
    pub(crate) start: NodeId,
    pub(crate) roles: Vec<RoleId>,
    pub(crate) nodes: Vec<(NodeId, Kind)>,
    pub(crate) was: Vec<DialogueId>,
    /// The former ids of each of `nodes`, at the same index.
    pub(crate) nodes_were: Vec<Vec<NodeId>>,
}

impl Dialogue {
    /// A dialogue that begins at the node `start`.
    pub fn new(id: impl Into<DialogueId>, start: impl Into<NodeId>) -> Self {
        Self {
            id: id.into(),
            start: start.into(),
            roles: Vec::new(),
            nodes: Vec::new(),
            was: Vec::new(),
            nodes_were: Vec::new(),
        }
    }

    /// Adds an id that this dialogue had in an earlier release. What saves hold under it is
    /// restored to this one.
    pub fn was(mut self, former: impl Into<DialogueId>) -> Self {
        self.was.push(former.into());
        self
    }

    /// Adds a role, which needs a participant when the dialogue starts.
    pub fn role(mut self, role: impl Into<RoleId>) -> Self {
        self.roles.push(role.into());
        self
    }

    /// Adds a [`Node`] or a [`Line`].
    pub fn node(mut self, id: impl Into<NodeId>, node: impl Into<Node>) -> Self {
        let Node { kind, was } = node.into();
        self.nodes.push((id.into(), kind));
        self.nodes_were.push(was);
        self
    }
}

/// One step of a dialogue. Only a [`Line`] stops for the player.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Node {
    kind: Kind,
    was: Vec<NodeId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    Line(Line),
    Jump {
        next: NodeId,
    },
    Branch {
        when: Condition,
        then: NodeId,
        otherwise: NodeId,
    },
    Call {
        dialogue: DialogueId,
        next: NodeId,
    },
    Check {
        check: String,
        retry: Retry,
        success: NodeId,
        failure: NodeId,
    },
    Action {
        action: String,
        next: NodeId,
    },
    End,
}

impl Node {
    fn of(kind: Kind) -> Self {
        let was = Vec::new();
        Self { kind, was }
    }

    /// Goes on at `next`.
    pub fn jump(next: impl Into<NodeId>) -> Self {
        Self::of(Kind::Jump { next: next.into() })
    }

    /// Goes on at `then` if the condition holds, else at `otherwise`.
    pub fn branch(when: Condition, then: impl Into<NodeId>, otherwise: impl Into<NodeId>) -> Self {
        Self::of(Kind::Branch {
            when,
            then: then.into(),
            otherwise: otherwise.into(),
        })
    }

    /// Runs a sub-dialogue with the same context and participants, then goes on at `next`.
    pub fn call(dialogue: impl Into<DialogueId>, next: impl Into<NodeId>) -> Self {
        Self::of(Kind::Call {
            dialogue: dialogue.into(),
            next: next.into(),
        })
    }

    /// Has the game resolve `check`, unless `retry` says that the last outcome stands.
    pub fn check(
        check: impl Into<String>,
        retry: Retry,
        success: impl Into<NodeId>,
        failure: impl Into<NodeId>,
    ) -> Self {
        Self::of(Kind::Check {
            check: check.into(),
            retry,
            success: success.into(),
            failure: failure.into(),
        })
    }

    /// Has the game perform `action`, and goes on at `next` once it has finished.
    pub fn action(action: impl Into<String>, next: impl Into<NodeId>) -> Self {
        Self::of(Kind::Action {
            action: action.into(),
            next: next.into(),
        })
    }

    /// Returns to the calling dialogue, or ends the conversation.
    pub fn end() -> Self {
        Self::of(Kind::End)
    }

    /// Adds the id of a node of an earlier release that this one replaces. It takes over that
    /// node's history, and any conversation that was saved there.
    pub fn was(mut self, former: impl Into<NodeId>) -> Self {
        self.was.push(former.into());
        self
    }
}

impl From<Line> for Node {
    fn from(mut line: Line) -> Self {
        let was = std::mem::take(&mut line.was);
        let kind = Kind::Line(line);
        Self { kind, was }
    }
}

impl Kind {
    pub(crate) fn choices(&self) -> &[Choice] {
        match self {
            Self::Line(line) => &line.choices,
            _ => &[],
        }
    }

    /// The nodes that may follow, choices aside, each with its field's name.
    pub(crate) fn exits(&self) -> Vec<(&'static str, &NodeId)> {
        match self {
            Self::Line(line) => line.next.iter().map(|next| ("next", next)).collect(),
            Self::Jump { next } | Self::Call { next, .. } | Self::Action { next, .. } => {
                vec![("next", next)]
            }
            Self::Branch {
                then, otherwise, ..
            } => vec![("then", then), ("else", otherwise)],
            Self::Check {
                success, failure, ..
            } => vec![("success", success), ("failure", failure)],
            Self::End => Vec::new(),
        }
    }
}

/// Text for the player, with any choices that answer it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Line {
    pub(crate) role: Option<RoleId>,
    pub(crate) text: String,
    pub(crate) choices: Vec<Choice>,
    pub(crate) next: Option<NodeId>,
    /// Handed to the [`Node`] that this line becomes.
    pub(crate) was: Vec<NodeId>,
}

impl Line {
    /// Narration that ends its dialogue, until the other methods say more. `text` may be a
    /// localization key.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            role: None,
            text: text.into(),
            choices: Vec::new(),
            next: None,
            was: Vec::new(),
        }
    }

    /// Sets the role that speaks.
    pub fn by(mut self, role: impl Into<RoleId>) -> Self {
        self.role = Some(role.into());
        self
    }

    /// Sets where to go on when no choice is on offer.
    pub fn next(mut self, next: impl Into<NodeId>) -> Self {
        self.next = Some(next.into());
        self
    }

    /// Adds a choice.
    pub fn choice(mut self, choice: Choice) -> Self {
        self.choices.push(choice);
        self
    }

    /// Adds a former id, as [`Node::was`] does.
    ///
    /// ```
    /// use savestone_dialogue::{Dialogue, Line};
    ///
    /// let gate = Dialogue::new("gate", "challenge").node("challenge", Line::new("Halt.").was("halt"));
    /// ```
    pub fn was(mut self, former: impl Into<NodeId>) -> Self {
        self.was.push(former.into());
        self
    }
}

/// An answer that the player can give to a [`Line`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Choice {
    pub(crate) id: ChoiceId,
    pub(crate) text: String,
    pub(crate) next: NodeId,
    pub(crate) once: bool,
    pub(crate) when: Option<Condition>,
    pub(crate) was: Vec<ChoiceId>,
}

impl Choice {
    /// A choice that is always on offer and leads to `next`.
    pub fn new(id: impl Into<ChoiceId>, text: impl Into<String>, next: impl Into<NodeId>) -> Self {
        Self {
            id: id.into(),
            text: text.into(),
            next: next.into(),
            once: false,
            when: None,
            was: Vec::new(),
        }
    }

    /// Withdraws the choice once it has been taken in a context.
    pub fn once(mut self) -> Self {
        self.once = true;
        self
    }

    /// Offers the choice only while `condition` holds.
    pub fn when(mut self, condition: Condition) -> Self {
        self.when = Some(condition);
        self
    }

    /// Adds an id that this choice had in an earlier release, so that it still counts as taken.
    pub fn was(mut self, former: impl Into<ChoiceId>) -> Self {
        self.was.push(former.into());
        self
    }

    /// The id to pass to [`Director::choose`](crate::Director::choose).
    pub fn id(&self) -> &ChoiceId {
        &self.id
    }

    /// The text to show.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A question about the game or about this dialogue's history in this context. `!` negates it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Condition {
    /// Text for [`Provider::condition`](crate::Provider::condition) to answer.
    Game(String),
    /// The node has been entered.
    Visited(NodeId),
    /// The choice has been taken.
    Chosen(ChoiceId),
    /// The other condition does not hold.
    Not(Box<Condition>),
}

impl std::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}

/// Whether a check that is reached again in the same context gets a new attempt. If it does not,
/// its last outcome stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Retry {
    /// The first outcome stands.
    #[default]
    Never,
    /// A failure is retried until this many attempts have been made in all.
    MaxAttempts(u32),
    /// A failure is always retried.
    UntilSuccess,
    /// Every visit is a new attempt, even after a success.
    Always,
}
