-- The README stands one folder above the notebook that it is made from.
function Link(link)
  if quarto.doc.is_format("gfm") and not link.target:match("^%a+:") and not link.target:match("^#") then
    link.target = ("nbs/" .. link.target):gsub("^nbs/%.%./", "")
  end
  return link
end
