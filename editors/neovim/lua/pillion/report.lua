-- Messages for the person.
local M = {}

local PREFIX = "Pillion: "
local said = {}

function M.info(message)
  vim.notify(PREFIX .. message, vim.log.levels.INFO)
end

function M.warn(message)
  vim.notify(PREFIX .. message, vim.log.levels.WARN)
end

--- For what the person did not ask about. It keeps to one line: a hit-enter prompt would swallow their next key.
function M.aside(message, level)
  local room = vim.v.echospace - #PREFIX
  message = message:gsub("%c", " ")
  if vim.fn.strdisplaywidth(message) > room then
    message = vim.fn.printf("%.*S…", math.max(room - 1, 1), message)
  end
  vim.cmd.redraw()
  vim.notify(PREFIX .. message, level or vim.log.levels.WARN)
end

function M.aside_once(message)
  if not said[message] then
    said[message] = true
    M.aside(message)
  end
end

return M
