-- What agents have proved, and have left to do.
local M = {}

local PAUSE_MS = 300
local MARKS = { pending = "[ ]", in_progress = "[>]", done = "[x]", blocked = "[!]" }
local ASKING = { housekeeping = true }

---@type table<pillion.Connection, { summary?: string, is_due?: boolean }>
local known = setmetatable({}, { __mode = "k" })

--- Empty for a session that has neither a verdict nor todos.
local function summary_of(session)
  local parts, todos = {}, session.todos or {}
  if session.verdict then
    table.insert(parts, #session.revoked > 0 and "pass revoked" or session.verdict)
  end
  if #todos > 0 then
    local done = vim.tbl_filter(function(todo)
      return todo.status == "done"
    end, todos)
    table.insert(parts, ("%d/%d todos"):format(#done, #todos))
  end
  return table.concat(parts, " · ")
end

local function lines_of(session)
  local lines = { session.todosProblem }
  local function add(form, ...)
    table.insert(lines, (form:format(...):gsub("%c", " ")))
  end
  for _, path in ipairs(session.revoked) do
    add("Changed since it passed: %s", path)
  end
  for _, unmet in ipairs(session.unmet) do
    add("Unmet: %s", unmet.what)
  end
  for _, doubt in ipairs(session.doubts) do
    add("Not proved: %s", doubt)
  end
  for _, todo in ipairs(session.todos or {}) do
    add("%s %d. %s", MARKS[todo.status], todo.id, todo.text)
  end
  return lines
end

local function with_news(sessions)
  return vim.tbl_filter(function(session)
    return summary_of(session) ~= ""
  end, sessions)
end

--- That of the session that was active last.
---@return string?
function M.summary(connection)
  return known[connection] and known[connection].summary
end

--- A change matters only once there is a verdict that it could revoke.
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
    connection:request("pillion/sessions", ASKING, function(_, result)
      local latest = result and with_news(result.sessions)[1]
      state.summary = latest and summary_of(latest)
      vim.cmd.redrawstatus({ bang = true })
    end)
  end, PAUSE_MS)
end

function M.show(query)
  local sharing = require("pillion.sharing")
  local root = sharing.current_root()
  require("pillion.picker").open({
    title = function()
      return "Sessions"
    end,
    hint = "Enter print · ^F ^B scroll",
    fetch = function(typed, _, done)
      return sharing.call(root, "sessions", ASKING, function(problem, result)
        if problem then
          return done(problem)
        end
        local items = vim.iter(with_news(result.sessions)):map(function(session)
          local chunks = { { session.name .. "  ", "PillionPath" }, { summary_of(session) } }
          return session.name:find(typed, 1, true) and { key = session.name, chunks = chunks, lines = lines_of(session) }
            or nil
        end)
        done(nil, { items = items:totable(), note = "No such session has a verdict or todos." })
      end)
    end,
    preview = function(item, show)
      show({ title = item.key, lines = item.lines })
    end,
    open = function(item)
      vim.notify(table.concat({ item.key, unpack(item.lines, 1, math.min(#item.lines, 1000)) }, "\n"))
    end,
  }, query)
end

return M
