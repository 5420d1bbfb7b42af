-- Runs after all of Quarto's own filters, when no shortcode or markup is read any more.

local JOINER, BREAK = utf8.char(0x2060), utf8.char(0x200B)
local LINE, NARROWEST_CAP = 100, 14 -- in characters

local function finished_text(element)
  -- The joiners kept users' braces and angle brackets inert. Without them the text can be searched and copied.
  local text = element.text:gsub(JOINER, "")
  if FORMAT == "typst" then
    -- Typst would turn these into a dash, a soft hyphen and an ellipsis.
    text = text:gsub("%-([%-?])", "-" .. JOINER .. "%1"):gsub("%.%.", "." .. JOINER .. ".")
    -- At the start of a title or an abstract, these would open a list or a heading.
    text = text:gsub("^[-+/=]+$", JOINER .. "%0"):gsub("^%d+%.$", JOINER .. "%0")
    text = text:gsub("·", "·" .. BREAK)
  elseif FORMAT == "latex" then
    -- unicode-math keeps primes for mathematics.
    text = text:gsub("′", "'"):gsub("″", "''")
  end
  if text ~= element.text then
    return pandoc.Str(text)
  end
end

-- Pandoc hands \underset to Typst as a subscript. An underbrace survives, and header.typ takes its brace away.
local function finished_math(element)
  if FORMAT == "typst" then
    element.text = element.text:gsub("\\underset(%b{})(%b{})", "\\underbrace%2_%1")
    return element
  elseif FORMAT:match("html") and element.text:find("\\dot{", 1, true) then
    -- Pandoc's dot is a combining mark with no width, which Chromium sets beside its letter.
    local mathml = pandoc.write(pandoc.Pandoc({ pandoc.Plain({ element }) }), "html", { html_math_method = "mathml" })
    mathml = mathml:gsub("<mo[^>]*>" .. utf8.char(0x307), "<mo>˙"):gsub("<mover>", '<mover accent="true">')
    return pandoc.RawInline("html", (mathml:gsub("%s+$", "")))
  end
end

local function column_lengths(element)
  local lengths = {}
  for _, rows in ipairs({ element.head.rows, element.bodies[1] and element.bodies[1].body or {} }) do
    for _, row in ipairs(rows) do
      for column, cell in ipairs(row.cells) do
        local text = pandoc.utils.stringify(cell.contents):gsub("\\%a+", ""):gsub("[{}]", "")
        lengths[column] = math.max(lengths[column] or 0, math.min(utf8.len(text) + 3, LINE))
      end
    end
  end
  return lengths
end

local function total(lengths, cap)
  local sum = 0
  for _, length in ipairs(lengths) do
    sum = sum + math.min(length, cap)
  end
  return sum
end

-- Each equation of a system gets a line of its own.
local function stacked(inlines)
  if select(2, pandoc.utils.stringify(inlines):gsub("= ", "")) < 2 then
    return nil
  end
  for index = 2, #inlines do
    if inlines[index].t == "Space" and (inlines[index - 1].text or ""):sub(-1) == ";" then
      inlines[index] = pandoc.LineBreak()
    end
  end
  return inlines
end

-- Pandoc takes the widths of columns from the Markdown source, which squeezes short ones until they overprint.
-- Browsers and Typst do better by themselves; LaTeX and Word need widths once a table has to wrap.
local function finished_table(element)
  local lengths, cap = column_lengths(element), LINE
  while cap > NARROWEST_CAP and total(lengths, cap) > LINE do
    cap = cap - 1
  end
  local by_itself = FORMAT == "typst" or FORMAT:match("html") or cap == LINE
  for column, spec in ipairs(element.colspecs) do
    element.colspecs[column] = { spec[1], not by_itself and math.min(lengths[column], cap) / total(lengths, cap) or nil }
  end
  return (FORMAT == "typst" or FORMAT:match("html")) and element:walk({ Inlines = stacked }) or element
end

-- Typst floats a figure within its block. With a block for each section of a cell, it stays under its own heading.
local function sectioned(element)
  if FORMAT == "typst" and element.classes:includes("cell") then
    local sections = {}
    for _, block in ipairs(element.content) do
      if #sections == 0 or block.t == "Header" then
        table.insert(sections, pandoc.Div({}))
      end
      sections[#sections].content:insert(block)
    end
    return sections
  end
end

return { { Div = sectioned, Str = finished_text, Math = finished_math, Table = finished_table } }
