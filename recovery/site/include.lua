-- Fills `::: {.generated file="…"}`. Quarto's own includes are read before the pre-render script has written the file.

function Div(div)
  if div.classes:includes("generated") then
    local file = assert(io.open(quarto.project.directory .. "/pages/" .. div.attributes.file))
    local text = file:read("a")
    file:close()
    return pandoc.read(text).blocks
  end
end
