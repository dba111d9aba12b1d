//! Generated documents of many kinds, each with the way in which a reader takes a value from it.

use super::model::View;
use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::BTreeMap;

const NAMES: [&str; 4] = ["Harbor Mills", "Ada Byron", "North Forge", "Bo Lind"];

/// A name that no other row has.
fn name(random: &mut Rng, number: usize) -> String {
    format!("{} K{number}", NAMES[random.usize(..NAMES.len())])
}

fn lines(count: usize, line: impl FnMut(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn number(text: &str) -> Option<u32> {
    text.trim().parse().ok()
}

/// The text between two marks.
fn between<'t>(text: &'t str, start: &str, end: &str) -> Option<&'t str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

fn payment_line(random: &mut Rng, number: usize) -> String {
    format!(
        "Paid by {}: {};\n",
        name(random, number),
        random.u32(1..9000)
    )
}

pub fn ledger(random: &mut Rng) -> String {
    lines(random.usize(90..130), |row| payment_line(random, row))
}

pub fn ledger_on_one_line(random: &mut Rng) -> String {
    ledger(random).replace('\n', " ")
}

pub fn equal_rows(random: &mut Rng) -> String {
    "Paid by Bo Lind: 50;\n".repeat(random.usize(120..160))
}

/// Only some rows are payments, and the others have the same few names and sums.
pub fn rows_among_others(random: &mut Rng) -> String {
    lines(160, |_| {
        let verb = ["Paid by", "Billed to"][random.usize(..2)];
        format!(
            "{verb} {}: {};\n",
            NAMES[random.usize(..3)],
            100 * random.u32(1..3)
        )
    })
}

pub fn each_billed_then_paid(random: &mut Rng) -> String {
    lines(60, |row| {
        let line = payment_line(random, row);
        line.replace("Paid by", "Billed to") + &line
    })
}

pub fn sparse_rows(random: &mut Rng) -> String {
    lines(8, |row| {
        "Nothing else took place that day.\n".repeat(random.usize(..50))
            + &payment_line(random, row)
    })
}

fn payment(view: &View, record: &str) -> Option<Value> {
    let (payer, _) = record.split_once(':')?;
    let amount = between(record, ":", ";").and_then(number);
    view.unless_omitted(json!({"payer": payer, "amount": amount}))
}

pub fn payments(view: &View) -> Value {
    let records = view.records("Paid by ");
    records
        .filter_map(|(_, record)| payment(view, record))
        .collect()
}

pub fn payers(view: &View) -> Value {
    let rows = payments(view);
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row["payer"].clone())
        .collect()
}

/// Labels that the text does not have.
pub fn sizes(view: &View) -> Value {
    let rows = payments(view);
    let size = |row: &Value| ["even", "odd"][row["amount"].as_u64().unwrap_or(0) as usize % 2];
    rows.as_array().unwrap().iter().map(size).collect()
}

/// A field a line, with a label on a line of its own at each record's start, and notes of any length.
pub fn form(random: &mut Rng) -> String {
    let most_notes = [1, 1, 30][random.usize(..3)];
    lines(600 / (6 + most_notes), |row| {
        let notes = "It was noted down at the desk that day.\n".repeat(random.usize(..most_notes));
        format!(
            "Record\nPayer {}\n{notes}Amount {}\n",
            name(random, row),
            random.u32(1..9000)
        )
    })
}

pub fn form_records(view: &View) -> Value {
    let record = |(_, record): (usize, &str)| {
        let amount = between(record, "Amount ", "\n").and_then(number);
        view.unless_omitted(json!({"payer": between(record, "Payer ", "\n")?, "amount": amount}))
    };
    view.records("Record\n").filter_map(record).collect()
}

pub fn chinese(random: &mut Rng) -> String {
    let stop = ["", "。"][random.usize(..2)];
    lines(200, |_| {
        let name = lines(3, |_| {
            char::from_u32(0x6c00 + random.u32(..400)).unwrap().into()
        });
        format!("客户{name}支付了{}元{stop}", random.u32(1..9000))
    })
}

pub fn chinese_payments(view: &View) -> Value {
    let record = |(_, record): (usize, &str)| {
        let amount = between(record, "支付了", "元").and_then(number);
        view.unless_omitted(json!({"payer": record.split_once("支付了")?.0, "amount": amount}))
    };
    view.records("客户").filter_map(record).collect()
}

/// Two tables with their columns in different orders, after a long opening.
fn tables(random: &mut Rng, row: fn([&str; 3], bool) -> String, frame: [&str; 2]) -> String {
    let opening = "These are the accounts of the year, as the board has seen them.\n".repeat(20);
    let table = |table: usize| {
        let header = [["payer", "fee", "amount"], ["payer", "amount", "fee"]][table];
        let rows = lines(random.usize(40..70), |number| {
            let [first, second] = [(); 2].map(|()| random.u32(1..900).to_string());
            row(
                [&name(random, table * 1000 + number), &first, &second],
                false,
            )
        });
        [frame[0], &row(header, true), &rows, frame[1]].concat()
    };
    opening + &lines(2, table)
}

pub fn markdown_tables(random: &mut Rng) -> String {
    let row = |cells: [&str; 3], is_header: bool| {
        format!(
            "| {} ¶ |\n{}",
            cells.join(" | "),
            ["", "|---|---|---|\n"][usize::from(is_header)]
        )
    };
    tables(random, row, ["\n## Payments\n\n", ""])
}

pub fn html_tables(random: &mut Rng) -> String {
    let row = |cells: [&str; 3], _| format!("<tr><td>{}</td></tr>", cells.join("</td><td>"));
    tables(random, row, ["<table>", "</table>"])
}

/// With no header in view, a reader takes the last column.
fn table_rows(view: &View, opener: &str, separator: &str, closer: &str) -> Value {
    let mut column = 2;
    let mut rows = Vec::new();
    for (start, record) in view.all(opener) {
        let Some((row, _)) = record.split_once(closer) else {
            continue;
        };
        let cells: Vec<_> = row.split(separator).collect();
        match cells.iter().position(|cell| *cell == "amount") {
            Some(position) => column = position,
            None if view.owns(start + 1) => {
                rows.extend(
                    cells
                        .get(column)
                        .map(|amount| json!({"payer": cells[0], "amount": number(amount)})),
                );
            }
            None => {}
        }
    }
    rows.into()
}

pub fn markdown_rows(view: &View) -> Value {
    table_rows(view, "\n| ", " | ", " ¶ |")
}

pub fn html_rows(view: &View) -> Value {
    table_rows(view, "<tr><td>", "</td><td>", "</td></tr>")
}

/// Amounts, many of them equal, under headings of which some are far above.
pub fn amounts_under_headings(random: &mut Rng) -> String {
    let most = [4, 200][random.usize(..2)];
    lines(600 / most + 2, |group| {
        let amounts = lines(random.usize(1..most), |_| {
            format!("- {}\n", random.u32(1..4))
        });
        format!("For the payer {}\n{amounts}", name(random, group))
    })
}

/// As above, with headings that no layout tells from the prose.
pub fn amounts_under_sentences(random: &mut Rng) -> String {
    lines(3, |group| {
        let amounts = lines(random.usize(30..60), |_| {
            format!("It came to - {}\n", random.u32(100..900))
        });
        format!(
            "and so it goes on. For the payer {}\n{amounts}",
            name(random, group)
        )
    })
}

pub fn headed_amounts(view: &View) -> Value {
    let record = |(start, record): (usize, &str)| {
        let amount = number(record.split_once('\n')?.0)?;
        view.unless_omitted(
            json!({"payer": view.heading("For the payer ", start), "amount": amount}),
        )
    };
    view.records("- ").filter_map(record).collect()
}

/// Sections whose titles say of what kind their rows are, in several plain layouts.
pub fn sections(random: &mut Rng) -> String {
    let layout = random.usize(..4);
    let section = |section: usize| {
        let title = ["DEPOSITS", "WITHDRAWALS"][section % 2];
        let rows = lines(random.usize(25..60), |row| match layout {
            0 => payment_line(random, section * 1000 + row).replace(": ", ":\n") + "Cleared\n\n",
            _ => payment_line(random, section * 1000 + row),
        });
        match layout {
            1 => format!("\n{title}\n\nPayer  Amount\n{rows}"),
            2 => format!("These are your {title} for the month.\n{rows}"),
            _ => format!("{title}\n\n{rows}"),
        }
    };
    "Statement\n\n".to_owned() + &lines(3, section)
}

/// No value quotes the title, so only the layout can show it to a chunk.
pub fn directions(view: &View) -> Value {
    let record = |(start, record): (usize, &str)| {
        let above = &view.text[..start];
        let is_out = above.rfind("WITHDRAWALS") > above.rfind("DEPOSITS");
        Some(json!({"name": record.split_once(':')?.0, "has_left": is_out}))
    };
    view.records("Paid by ").filter_map(record).collect()
}

/// Records of up to 2,400 characters, each with a list and perhaps a flag at its end.
pub fn staff_file(random: &mut Rng) -> String {
    let most = [4, 12, 60][random.usize(..3)];
    lines(240 / most + 1, |row| {
        let skills = lines(random.usize(..most), |_| {
            let verb = ["Knows", "Notes"][random.usize(..2)];
            format!("{verb} the trade of number {}.\n", random.u32(..100_000))
        });
        let flag = ["Has left.\n", ""][random.usize(..2)];
        format!("Employee {}\n{skills}{flag}", name(random, row))
    })
}

/// It takes a record as one item, list and all.
pub fn staff(view: &View) -> Value {
    let record = |(_, record): (usize, &str)| {
        let skills = record.split("Knows ").skip(1);
        let skills: Vec<_> = skills
            .filter_map(|rest| Some(rest.split_once(".\n")?.0))
            .collect();
        let name = record.split_once('\n')?.0;
        Some(json!({"name": name, "has_left": record.contains("Has left."), "skills": skills}))
    };
    view.records("Employee ").filter_map(record).collect()
}

pub fn leavers(view: &View) -> Value {
    let mut all = staff(view);
    for person in all.as_array_mut().unwrap() {
        person.as_object_mut().unwrap().remove("skills");
    }
    all
}

pub fn statement(random: &mut Rng) -> String {
    let (most, gap) = (
        [5, 40, 250][random.usize(..3)],
        ["", "\n"][random.usize(..2)],
    );
    lines(200 / most + 2, |account| {
        let rows = lines(random.usize(1..most), |row| {
            payment_line(random, account * 1000 + row)
        });
        format!("Account of Holder H{account}\n{rows}{gap}")
    })
}

/// It gives an account in each part that has rows of it, with those rows and their count.
pub fn accounts(view: &View) -> Value {
    let mut accounts: BTreeMap<Option<usize>, Vec<Value>> = BTreeMap::new();
    for (start, _) in view.records("Account of ") {
        accounts.entry(Some(start)).or_default();
    }
    for (start, record) in view.records("Paid by ") {
        let heading = view.text[..start].rfind("Account of ");
        accounts
            .entry(heading)
            .or_default()
            .extend(payment(view, record));
    }
    let account = |(heading, payments): (Option<usize>, Vec<Value>)| {
        let holder = heading.and_then(|at| between(&view.text[at..], "Account of ", "\n"));
        view.unless_omitted(
            json!({"holder": holder, "count": payments.len(), "payments": payments}),
        )
    };
    accounts.into_iter().filter_map(account).collect()
}

pub fn payments_by_holder(view: &View) -> Value {
    let accounts = accounts(view);
    let entry = |account: &Value| {
        Some((
            account["holder"].as_str()?.to_owned(),
            account["payments"].clone(),
        ))
    };
    Value::Object(
        accounts
            .as_array()
            .unwrap()
            .iter()
            .filter_map(entry)
            .collect(),
    )
}

/// Payments and remarks, with values for the whole at its two ends.
pub fn report(random: &mut Rng) -> String {
    let kinds = [2, 1_000_000][random.usize(..2)];
    let rows = lines(130, |row| match random.usize(..4) {
        0 => format!("Remark: note {}\n", random.usize(..kinds)),
        _ => format!("Paid by {} K{}: {};\n", NAMES[0], row % 7, 100 + row),
    });
    format!(
        "Bill 7\nBuyer is now Acme of Paris\nBalance 500\n{rows}Audited.\nBuyer is now Zenith\nBalance 777\n"
    )
}

fn last_line<'v>(view: &'v View, label: &str) -> Option<&'v str> {
    let (_, record) = view.records(label).last()?;
    Some(record.split_once('\n')?.0)
}

pub fn report_values(view: &View) -> Value {
    let buyer = last_line(view, "Buyer is now ").map(|buyer| {
        let (name, city) = buyer
            .split_once(" of ")
            .map_or((buyer, None), |(name, city)| (name, Some(city)));
        json!({"name": name, "city": city})
    });
    let remarks = view.records("Remark: ");
    let remarks: Vec<_> = remarks
        .filter_map(|(_, record)| Some(record.split_once('\n')?.0))
        .collect();
    let rows = payments(view);
    let mut by_payer = BTreeMap::<_, u64>::new();
    for row in rows.as_array().unwrap() {
        *by_payer.entry(row["payer"].as_str().unwrap()).or_default() +=
            row["amount"].as_u64().unwrap_or(0);
    }
    json!({
        "balance": last_line(view, "Balance ").and_then(number),
        "is_audited": view.records("Audited.").next().is_some(),
        "count": rows.as_array().unwrap().len(),
        "by_payer": by_payer,
        "buyer": buyer,
        "payments": rows,
        "remarks": remarks,
    })
}

pub fn bill(view: &View) -> Value {
    let [number, balance] =
        ["Bill ", "Balance "].map(|label| last_line(view, label).and_then(number));
    json!({"kind": "Bill", "number": number, "balance": balance, "payments": payments(view)})
}
