-- Runs after all of Quarto's own filters, when no shortcode or markup is read any more.

local JOINER = utf8.char(0x2060)

local function finished(element)
  -- The joiners kept users' braces and angle brackets inert. Without them the text can be searched and copied.
  local text = element.text:gsub(JOINER, "")
  if FORMAT == "typst" then
    -- Typst would turn these into a dash, a soft hyphen and an ellipsis.
    text = text:gsub("%-([%-?])", "-" .. JOINER .. "%1"):gsub("%.%.", "." .. JOINER .. ".")
  end
  if text ~= element.text then
    return pandoc.Str(text)
  end
end

return { { Str = finished } }
