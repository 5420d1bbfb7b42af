// A long table continues on the next page and a short one stays whole. Text may pass a figure that would leave a
// gap, but only within its section. The first figure belongs to the summary and stays where it is.
#show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)
#show figure: it => context {
  if it.kind == "quarto-float-fig" and counter(figure.where(kind: it.kind)).at(it.location()).first() > 1 {
    place(bottom, float: true, it)
  } else {
    let height = measure(it, width: page.width - 4.8cm).height
    block(width: 100%, above: 1.5em, below: 1.5em, breakable: height > 7cm, it)
  }
}
#show <refs>: set text(size: 8.8pt)
#show <refs>: set block(spacing: 0.8em)
#show figure.caption: it => block(width: 100%, sticky: it.position == top, align(left, text(size: 9pt, it)))

#set table(
  inset: (x: 5pt, y: 3.2pt),
  stroke: (_, row) => (top: if row == 0 { 0.7pt } else { 0pt }, bottom: 0.7pt),
)
#set table.hline(stroke: 0.4pt)
#set table.cell(breakable: false)
#show table: set par(justify: false)
#show table: it => text(size: if it.columns.len() > 8 { 7.5pt } else { 8.8pt }, hyphenate: false, it)
#show table.cell.where(y: 0): strong

// See finish.lua: this is how a standard error gets under its number.
#let underbrace(body, note) = math.attach(math.limits(body), b: note)

// A name with no space in it may break anywhere, or it would print over its neighbour.
#show table.cell: it => {
  show regex("[^\\s\u{200b}]{20,}"): word => word.text.clusters().join(sym.zws)
  it
}
#show regex("[^\\s\u{200b}]{50,}"): word => word.text.clusters().join(sym.zws)
