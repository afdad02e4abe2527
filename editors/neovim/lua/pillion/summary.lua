-- A session's verdict and todos in a few words, kept current for the status line.
local M = {}

local PAUSE_MS = 300

---@type table<pillion.Connection, { summary?: string, is_due?: boolean }>
local known = setmetatable({}, { __mode = "k" })

--- Nil for a session that has neither a verdict nor todos.
---@return string?
function M.of(session)
  local parts, todos = {}, session.todos or {}
  if session.verdict then
    table.insert(parts, session.verdict .. (session.outdated and " (outdated)" or ""))
  end
  if #todos > 0 then
    local done = vim.tbl_filter(function(todo)
      return todo.status == "done"
    end, todos)
    table.insert(parts, ("%d/%d %s"):format(#done, #todos, #todos == 1 and "todo" or "todos"))
  end
  return #parts > 0 and table.concat(parts, " · ") or nil
end

--- Those at work, and then those that have ended with a verdict or todos. Each part keeps its order.
function M.live_first(sessions)
  local live, ended = {}, {}
  for _, session in ipairs(sessions) do
    if session.live or M.of(session) then
      table.insert(session.live and live or ended, session)
    end
  end
  return vim.list_extend(live, ended)
end

--- That of the live session that was active last, else of an ended one.
---@return string?
function M.latest(connection)
  return known[connection] and known[connection].summary
end

--- A change matters only once there is a verdict that it could outdate.
function M.take_event(connection, name)
  if not known[connection] and name ~= "verdict" and name ~= "todo" then
    return
  end
  local state = known[connection] or {}
  known[connection] = state
  if state.is_due then
    return
  end
  state.is_due = true
  vim.defer_fn(function()
    state.is_due = false
    connection:request("pillion/sessions", { housekeeping = true }, function(_, result)
      state.summary = vim.iter(M.live_first(result and result.sessions or {})):map(M.of):next()
      vim.cmd.redrawstatus({ bang = true })
    end)
  end, PAUSE_MS)
end

return M
