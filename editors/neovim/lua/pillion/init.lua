-- What other Lua may rely on. The plugin works without any of it being called.
local M = {}

---@param options? pillion.Settings
function M.setup(options)
  vim.g.pillion = options or {}
end

--- For a status line: empty unless the buffer is meant to be shared.
---@param buf? integer
---@return string
function M.status(buf)
  local connection = require("pillion.buffers").connection_of(buf ~= 0 and buf or vim.api.nvim_get_current_buf())
  if not connection then
    return ""
  end
  local news = connection.state ~= "ready" and connection.state or require("pillion.summary").latest(connection)
  return news and "pillion: " .. news or "pillion"
end

return M
