-- The plugin's colours, and the brief highlight of what an agent changed.
local settings = require("pillion.settings")

local M = {}

local namespace = vim.api.nvim_create_namespace("pillion.changes")
local MAX_LABEL = 32

for group, link in pairs({
  PillionChanged = "DiffAdd",
  PillionRemoved = "Removed",
  PillionLabel = "Comment",
  PillionMatch = "Search",
  PillionPath = "Directory",
  PillionDetail = "Comment",
  PillionUnsure = "DiagnosticWarn",
  PillionSelected = "Visual",
}) do
  vim.api.nvim_set_hl(0, group, { link = link, default = true })
end

---@class pillion.Hunk
---@field first integer In the new text, from 1.
---@field removed integer
---@field added integer

local function look_of(hunk, row, label)
  local notes = {}
  local look = { virt_text = notes, hl_mode = "combine", strict = false }
  if hunk.added > 0 then
    look.end_row, look.end_col, look.hl_group, look.hl_eol = row + hunk.added, 0, "PillionChanged", true
  else
    local side = row < hunk.first - 1 and "below" or "above"
    local note = (" %d line%s removed %s"):format(hunk.removed, hunk.removed == 1 and "" or "s", side)
    table.insert(notes, { note, "PillionRemoved" })
  end
  if label then
    table.insert(notes, { " " .. vim.fn.strcharpart(label, 0, MAX_LABEL), "PillionLabel" })
  end
  return look
end

---@param hunks pillion.Hunk[]
---@param label? string Shown beside the first.
function M.flash(buf, hunks, label)
  local milliseconds = settings.get("highlight_ms")
  if milliseconds == 0 then
    return
  end
  local marks, count = {}, vim.api.nvim_buf_line_count(buf)
  for index, hunk in ipairs(hunks) do
    local row = math.min(hunk.first, count) - 1
    marks[index] = vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, look_of(hunk, row, index == 1 and label))
  end
  vim.defer_fn(function()
    for _, mark in ipairs(vim.api.nvim_buf_is_valid(buf) and marks or {}) do
      vim.api.nvim_buf_del_extmark(buf, namespace, mark)
    end
  end, milliseconds)
end

return M
