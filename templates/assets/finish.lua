-- Runs after all of Quarto's own filters, when no shortcode or markup is read any more.

local JOINER = utf8.char(0x2060)

-- The joiners kept users' braces and angle brackets inert. Without them the text can be searched and copied.
local function without_joiners(text)
  if text.text:find(JOINER, 1, true) then
    return pandoc.Str((text.text:gsub(JOINER, "")))
  end
end

return { { Str = without_joiners } }
