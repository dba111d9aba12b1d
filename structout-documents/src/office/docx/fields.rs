//! Word's fields, each an instruction that is not shown and then a result that is.

use crate::office::xml::Element;

#[derive(Default)]
pub(super) struct Fields {
    /// For each open field, whether its instruction goes on.
    open: Vec<bool>,
    instructions: usize,
}

impl Fields {
    /// The result of a field within another's instruction is not shown either.
    pub fn is_in_instruction(&self) -> bool {
        self.instructions > 0
    }

    /// Passes a field's start, middle or end. Gives what it shows, if it is a form's box or list.
    pub fn pass<'e>(&mut self, mark: &'e Element) -> Option<&'e str> {
        let kind = mark.attribute("fldCharType");
        if kind == Some("begin") {
            self.open.push(true);
            self.instructions += 1;
        } else if let Some(is_instruction) = self.open.last_mut() {
            self.instructions -= usize::from(std::mem::take(is_instruction));
            self.open.pop_if(|_| kind == Some("end"));
        }
        let form = mark.child("ffData")?;
        form.child("checkBox")
            .map(check_box)
            .or_else(|| chosen(form.child("ddList")?))
    }
}

fn check_box(own: &Element) -> &'static str {
    let state = own.child("checked").or(own.child("default"));
    match state.is_some_and(Element::is_on) {
        true => "☒",
        false => "☐",
    }
}

fn chosen(list: &Element) -> Option<&str> {
    let index = list
        .value_of("result")
        .or(list.value_of("default"))
        .map_or(Some(0), |index| index.parse().ok())?;
    list.all("listEntry").nth(index)?.attribute("val")
}
