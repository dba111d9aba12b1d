//! Joins the chunks' parts of one list.
//!
//! An item belongs to the chunk in which it starts, so the parts are put end to end. At each seam, four
//! things can still be wrong, and each is asked about where the answers do not rule it out:
//!
//! | Module | The doubt |
//! | --- | --- |
//! | `headings` | The next chunk was not shown the heading that its items stand under |
//! | `groups` | The last item has a list of its own, which goes on in the next chunk |
//! | `overrun` | The last item runs past the text that its chunk was shown |
//! | `repeats` | Both chunks have given one item |

mod anchored;
mod groups;
mod headings;
mod item;
mod joiner;
mod neighbours;
mod overrun;
mod repeats;
mod site;
mod strays;

pub(super) use item::Item;
pub(super) use joiner::{REACH_CHARS, Run};
pub(super) use site::ListSite;

use super::windows::{Questions, Settled};
use joiner::Joiner;

pub(super) struct Joined<'a> {
    pub items: Vec<Item<'a>>,
    /// How many of the first items no later chunk or window can change.
    pub settled: usize,
}

/// Joins the runs, which must be in the source's order.
pub(super) fn join<'a>(
    site: &ListSite<'_>,
    runs: Vec<Run<'a>>,
    questions: &'a Questions<'a>,
) -> Joined<'a> {
    let Some(mut joiner) = Joiner::new(site, runs, questions) else {
        return Joined {
            items: Vec::new(),
            settled: 0,
        };
    };
    let mut settled = None;
    loop {
        let fixed = joiner.fixed_items();
        if !joiner.knows_what_follows() {
            settled.get_or_insert(fixed);
            break;
        }
        // An unsettled seam is crossed as it is, so that one round can ask about the later seams too.
        if settle_seam(&mut joiner).is_err() {
            settled.get_or_insert(fixed);
        }
        if !joiner.cross_seam() {
            break;
        }
    }
    let mut joined = Joined {
        settled: settled.unwrap_or(joiner.items.len()),
        items: joiner.items,
    };
    strays::drop_copies(&mut joined, questions);
    strays::drop_strays(&mut joined, site, questions);
    joined
}

fn settle_seam(joiner: &mut Joiner<'_, '_>) -> Settled {
    while joiner.drop_copy_of_later_item() {}
    // A short group is simply read again in one piece.
    let is_in_group = joiner.may_continue_group() || joiner.may_lack_heading_of_group();
    if is_in_group && joiner.read_between_anchors()? {
        return Ok(());
    }
    joiner.show_headings()?;
    if joiner.may_continue_group() && joiner.join_group()? {
        return Ok(());
    }
    joiner.follow_last_item()?;
    joiner.drop_repeats()
}
