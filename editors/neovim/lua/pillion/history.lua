-- Every session's commits, each with its diff, and taking one back.
local Picker = require("pillion.picker")
local diff_window = require("pillion.diff_window")
local report = require("pillion.report")
local sharing = require("pillion.sharing")

local M = {}

local MAX_COMMITS = 500
local MAX_SESSION_WIDTH = 20

local function item_of(commit, widths)
  local date, time = commit.time:match("^(.-)T(%d+:%d+:%d+)")
  local names = vim.tbl_map(function(file)
    return file.path .. (file.kind == "changed" and "" or (" (%s)"):format(file.kind))
  end, commit.files)
  local undone = commit.undoneBy
  return {
    key = commit.id,
    files = commit.files,
    chunks = {
      { vim.fn.printf("%*d  ", widths.id, commit.id) },
      { (date == os.date("%Y-%m-%d") and time or date:sub(3)) .. "  ", "PillionDetail" },
      { vim.fn.printf("%-*.*S  ", widths.session, widths.session, commit.session) },
      { vim.fn.printf("%-*S  ", widths.action, commit.action) },
      { table.concat(names, ", "), undone and "PillionDetail" or "PillionPath" },
      { undone and ("  undone by %d"):format(undone) or "", "PillionDetail" },
    },
    words = table.concat({ commit.id, commit.session, commit.action, table.concat(names, " ") }, " "):lower(),
  }
end

local function items_matching(commits, query)
  local widths = { id = commits[1] and #tostring(commits[1].id), session = 0, action = 0 }
  for _, commit in ipairs(commits) do
    commit.action = commit.undoes and "undo of " .. commit.undoes or commit.tool
    widths.session = math.min(math.max(widths.session, vim.fn.strwidth(commit.session)), MAX_SESSION_WIDTH)
    widths.action = math.max(widths.action, #commit.action)
  end
  local items = vim.iter(commits):map(function(commit)
    return item_of(commit, widths)
  end)
  for word in query:lower():gmatch("%S+") do
    items:filter(function(item)
      return item.words:find(word, 1, true) ~= nil
    end)
  end
  return items:totable()
end

local function diff_lines(diff)
  return vim.split(diff:gsub("\r\n", "\n"), "\n", { plain = true, trimempty = true })
end

local function undo(root, id)
  local problem, result = sharing.ask(root, "undo", { id = id })
  if problem then
    return report.warn(problem)
  end
  report.info(("Undid commit %d. `:Pillion undo %d` restores it."):format(id, result.commit))
end

local function open_diff(root, id, split)
  local problem, result = sharing.ask(root, "history", { id = id })
  if problem then
    return report.warn(problem)
  end
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, diff_lines(result.diff))
  diff_window.open(buf, {
    root = root,
    name = "commit-" .. id,
    title = "Commit " .. id,
    hint = "u undo it",
    split = split or "split",
  })
  vim.keymap.set("n", "u", function()
    undo(root, id)
  end, { buffer = buf, desc = "Undo this commit" })
end

function M.show(query)
  local root = sharing.current_root()
  Picker.open({
    title = function()
      return "History"
    end,
    hint = "Enter diff · ^Z undo · ^F ^B scroll",
    fetch = function(typed, _, done)
      return sharing.call(root, "history", { limit = MAX_COMMITS }, function(problem, result)
        if problem then
          return done(problem)
        end
        local note = #result.commits == 0 and result.text or ("None of the last %d fits."):format(#result.commits)
        done(nil, { items = items_matching(result.commits, typed), note = note })
      end)
    end,
    preview = function(item, show)
      sharing.call(root, "history", { id = item.key }, function(problem, result)
        local lines = diff_lines(problem or result.diff)
        -- The list already names a single file.
        local first = #item.files == 1 and vim.iter(ipairs(lines)):find(function(_, line)
          return vim.startswith(line, "@@")
        end)
        show({ title = "Commit " .. item.key, lines = vim.list_slice(lines, first or 1), syntax = "diff" })
      end)
    end,
    open = function(item, split)
      open_diff(root, item.key, split)
    end,
    keys = {
      ["<C-z>"] = function(picker)
        local item = picker:selected()
        return item and undo(root, item.key)
      end,
    },
  }, query)
end

--- The latest commit that passes the test.
---@return string? problem
---@return table? commit
function M.latest(root, test)
  local problem, result = sharing.ask(root, "history", { limit = MAX_COMMITS })
  return problem, result and vim.iter(result.commits):find(test)
end

--- Without an id, the latest change of any session that still stands.
function M.undo(argument)
  local root, id = sharing.current_root(), argument:match("^%s*(%d+)%s*$")
  if id then
    return undo(root, tonumber(id))
  elseif vim.trim(argument) ~= "" then
    return report.warn(("`%s` is not the id of a commit. `:Pillion history` lists them."):format(argument))
  end
  local problem, latest = M.latest(root, function(commit)
    return not commit.undoneBy and not commit.undoes
  end)
  if not latest then
    return report.warn(problem or "There is no commit left to undo.")
  end
  undo(root, latest.id)
end

return M
