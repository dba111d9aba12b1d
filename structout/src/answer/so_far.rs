//! The answer in a reply that is still arriving.

use super::candidate::DecodeMode;
use super::dropped;
use super::layout::{Layout, Placement};
use crate::decode::Input;
use crate::draft::{Draft, Form, Lead, Lift, Target, Value};
use crate::read::{NodeKind, Reader};
use crate::scope::Scope;

/// Calls `view` on the value that the reply has begun, with the byte at which it starts. `None` if
/// there is no such value.
///
/// Some models reason with no opening mark, so a value after prose may be a draft, or an example.
/// It shows only where the call would take it.
pub(crate) fn so_far(
    reply: &str,
    mut target: Target<'_>,
    scope: &Scope,
    lift: Option<Lift<'_>>,
    view: &mut dyn FnMut(Input<'_>, usize),
) -> Option<()> {
    scope.options.admit(reply).ok()?;
    target.rows &= lift.is_none();
    let mut draft = Draft::read(Reader::new(reply, scope.options.max_depth), &target, None);
    if let Some(lift) = lift {
        draft.lift(lift);
    }
    let layout = Layout {
        draft: &draft,
        target: &target,
    };
    let value = draft
        .values
        .iter()
        .find(|value| may_be_answer(&layout, value))?;
    let is_introduced = value.fence.is_some()
        || value.lead == Lead::Colon
        || layout
            .prose_before(value)
            .is_some_and(|prose| prose.ends_with([':', '：']));
    let is_trusted = scope.trusts_prose && is_introduced;
    if !is_trusted && !dropped::is_plainly_led(&draft, value, &target) {
        return None;
    }
    let mut mode = DecodeMode::strict(value.root, value.written);
    mode.is_tolerant = true;
    let mut cx = mode.context(draft.tree(), &draft.document, scope);
    cx.is_silent = true;
    view(Input::new(&cx, value.root), value.span.start);
    Some(())
}

fn may_be_answer(layout: &Layout<'_>, value: &Value) -> bool {
    let kind = layout.draft.tree().node(value.root).kind;
    let is_only_value = layout.draft.values.len() == 1;
    // A number or a word may yet grow, and members with no brace may be a remark.
    let can_show = match value.form {
        Form::Scalar => kind == NodeKind::String && layout.target.scalars,
        Form::Braceless => {
            layout.is_attempt(value) && layout.placement(value) != Placement::Mention
        }
        _ if value.is_cut() => true,
        _ if layout.placement(value) == Placement::Mention => false,
        _ => layout.has_wanted_kind(value) || is_only_value,
    };
    can_show && layout.begins_apart(value)
}
