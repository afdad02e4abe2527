-- The picker of what agents have proved, and have left to do.
local Picker = require("pillion.picker")
local sharing = require("pillion.sharing")
local summary = require("pillion.summary")

local M = {}

local MARKS = { pending = "[ ]", in_progress = "[>]", done = "[x]", blocked = "[!]" }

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

local function items_matching(sessions, query)
  local items = {}
  for _, session in ipairs(sessions) do
    local words = summary.of(session)
    if words and session.name:find(query, 1, true) then
      local chunks = { { session.name .. "  ", "PillionPath" }, { words } }
      table.insert(items, { key = session.name, chunks = chunks, lines = lines_of(session) })
    end
  end
  return items
end

function M.show(query)
  local root = sharing.current_root()
  Picker.open({
    title = function()
      return "Sessions"
    end,
    hint = "Enter print · ^F ^B scroll",
    fetch = function(typed, _, done)
      return sharing.call(root, "sessions", { housekeeping = true }, function(problem, result)
        local note = "No such recent session has a verdict or todos."
        done(problem, result and { items = items_matching(result.sessions, typed), note = note })
      end)
    end,
    preview = function(item, show)
      show({ title = item.key, lines = item.lines })
    end,
    open = function(item)
      vim.notify(table.concat(vim.list_extend({ item.key }, item.lines), "\n"))
    end,
  }, query)
end

return M
