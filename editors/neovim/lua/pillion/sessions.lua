-- The picker of what agents are doing, have proved, and have left to do.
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
  if session.outdated then
    add("The files have changed since the verdict `%s`.", session.verdict)
  end
  for _, path in ipairs(session.revoked) do
    add("Changed since it passed: %s", path)
  end
  for _, unmet in ipairs(session.unmet) do
    add("%s: %s", session.outdated and "Unmet then" or "Unmet", unmet.what)
  end
  for _, doubt in ipairs(session.doubts) do
    add("%s: %s", session.outdated and "Not proved then" or "Not proved", doubt)
  end
  for _, todo in ipairs(session.todos or {}) do
    add("%s %d. %s", MARKS[todo.status], todo.id, todo.text)
  end
  return lines
end

local function session_item(session)
  local chunks = {
    { session.live and "live   " or "ended  ", session.live and "PillionPath" or "PillionDetail" },
    { session.title },
    { summary.of(session) and summary.of(session) .. "  " or "", "PillionPath" },
    { session.name, "PillionDetail" },
  }
  return { key = session.name, title = session.title, chunks = chunks, lines = lines_of(session) }
end

local function group_item(group)
  local lines = vim.tbl_map(function(lane)
    return ("%s: %s"):format(lane.title, lane.progress)
  end, group.lanes)
  local chunks = {
    { "lanes  ", "PillionPath" },
    { group.title },
    { group.progress .. "  ", "PillionPath" },
    { group.group, "PillionDetail" },
  }
  return { key = "lanes " .. group.group, title = group.title, chunks = chunks, lines = lines }
end

local function items_matching(result, query)
  local items, live = {}, 0
  for _, session in ipairs(summary.live_first(result.sessions)) do
    table.insert(items, session_item(session))
    live = live + (session.live and 1 or 0)
  end
  for _, group in ipairs(result.manifests) do
    if group.status == "open" then
      live = live + 1
      table.insert(items, live, group_item(group))
    end
  end
  local width = 0
  for _, item in ipairs(items) do
    width = math.max(width, vim.fn.strdisplaywidth(item.title))
  end
  for _, item in ipairs(items) do
    table.insert(item.chunks, 3, { (" "):rep(width - vim.fn.strdisplaywidth(item.title) + 2) })
  end
  return vim.tbl_filter(function(item)
    return (item.key .. " " .. item.title):lower():find(query:lower(), 1, true) ~= nil
  end, items)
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
        local note = typed == "" and "No agent is at work, and none has left a verdict or todos." or "No such session."
        done(problem, result and { items = items_matching(result, typed), note = note })
      end)
    end,
    preview = function(item, show)
      show({ title = item.title, lines = item.lines })
    end,
    open = function(item)
      vim.notify(table.concat(vim.list_extend({ item.title }, item.lines), "\n"))
    end,
  }, query)
end

return M
