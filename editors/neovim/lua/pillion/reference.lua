-- Copies lines as the `[path#TAG]` header and numbered rows that an agent reads.
local paths = require("pillion.paths")
local report = require("pillion.report")
local sharing = require("pillion.sharing")
local text = require("pillion.text")

local M = {}

local function store(lines)
  vim.fn.setreg('"', lines, "l")
  if vim.fn.has("clipboard") == 0 then
    return 'the " register'
  end
  vim.fn.setreg("+", lines, "l")
  return "the clipboard"
end

function M.copy(first_row, last_row)
  local buffer = sharing.share(vim.api.nvim_get_current_buf())
  if not buffer then
    return report.warn("This buffer is not a shared file, so it has no reference.")
  end
  local rows = text.rows(buffer.buf)
  local first, after = text.line_of_row(rows, first_row), text.line_of_row(rows, last_row + 1)
  local params = { path = paths.for_server(buffer.path), offset = first, limit = after - first, raw = true }
  local problem, result = sharing.ask(buffer.connection.root, "read", params)
  if problem then
    return report.warn(problem)
  end
  local printed = vim.split(result.text, "\n", { plain = true })
  local lines = { printed[1] }
  while (printed[#lines + 1] or ""):match("^%d+:") do
    table.insert(lines, printed[#lines + 1])
  end
  local count, wanted = #lines - 1, math.min(params.limit, result.lineCount - first + 1)
  local amount = count < wanted and ("the first %d of %d"):format(count, wanted) or count
  report.info(("Copied %s line%s to %s."):format(amount, wanted == 1 and "" or "s", store(lines)))
end

return M
