-- A file for the picker's preview, with its unsaved text, and without opening it.
local paths = require("pillion.paths")

local M = {}

local MAX_PREVIEW_BYTES = 2 * 2 ^ 20

local function unsaved_buffer(path)
  return vim.iter(vim.fn.getbufinfo({ bufmodified = 1, bufloaded = 1 })):find(function(buffer)
    return vim.fn.resolve(buffer.name) == path
  end)
end

---@return string[]? lines
---@return string? why_not
local function lines_of(path)
  local stat = vim.uv.fs_stat(path)
  if stat and stat.size > MAX_PREVIEW_BYTES then
    return nil, "Too large to preview."
  end
  local file = stat and stat.type == "file" and io.open(path, "rb")
  if not file then
    return nil, "It cannot be read."
  end
  local bytes = file:read("*a") or ""
  file:close()
  if bytes:find("\0", 1, true) then
    return nil, "No preview of a file with NUL bytes."
  end
  return vim.split((bytes:gsub("^\u{FEFF}", ""):gsub("\r\n?", "\n"):gsub("\n$", "")), "\n", { plain = true })
end

---@param place pillion.Place
---@return pillion.Preview
function M.of(place)
  local title, buffer = paths.for_people(place.path), unsaved_buffer(place.path)
  local lines, why_not
  if buffer then
    title, lines = title .. " [+]", vim.api.nvim_buf_get_lines(buffer.bufnr, 0, -1, true)
  else
    lines, why_not = lines_of(place.path)
  end
  if not lines then
    return { title = title, lines = { why_not } }
  end
  local syntax = vim.filetype.match({ filename = place.path })
  return { title = title, lines = lines, syntax = syntax, numbered = true, line = place.line }
end

return M
