// A long table continues on the next page.
#show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)
#show figure.caption: it => block(width: 100%, sticky: it.position == top, align(left, text(size: 9pt, it)))
#show figure: set block(above: 1.4em, below: 1.4em)

#set table(
  inset: (x: 5pt, y: 3.2pt),
  stroke: (_, row) => (top: if row == 0 { 0.7pt } else { 0pt }, bottom: 0.7pt),
)
#set table.hline(stroke: 0.4pt)
#show table: set par(justify: false)
#show table: it => text(size: if it.columns.len() > 8 { 7.5pt } else { 8.8pt }, hyphenate: false, it)
#show table.cell.where(y: 0): strong

// A name with no space in it may break anywhere, or it would print over its neighbour.
#show table.cell: it => {
  show regex("[^\\s\u{200b}]{18,}"): word => word.text.clusters().join(sym.zws)
  it
}
#show regex("[^\\s\u{200b}]{50,}"): word => word.text.clusters().join(sym.zws)
