-- The pickers for find and grep.
local Picker = require("pillion.picker")
local paths = require("pillion.paths")
local preview = require("pillion.preview")
local report = require("pillion.report")
local sharing = require("pillion.sharing")

local M = {}

local PAGE = 100
local QUICKFIX_PAGE = 1000
local MAX_IN_QUICKFIX = 20000
local MAX_ROW_WIDTH = 120
local MATCH_WIDTH = 30
local MIN_LEAD_WIDTH = 10
local MODES = { "literal", "regex", "fuzzy" }

---@class pillion.Place
---@field path string
---@field line? integer
---@field character? integer In code points, from 0.
---@field column? integer For the quickfix list: in bytes, from 1.
---@field text? string

local function byte_of(text, character)
  return vim.str_byteindex(text, "utf-32", math.max(character, 0), false)
end

--- The text in chunks, with the ranges lit. They count code points, and the text starts at `offset`.
---@return pillion.Chunk[]
local function lit(text, ranges, offset)
  local chunks, done = {}, 0
  for _, range in ipairs(ranges) do
    local from, to = math.max(byte_of(text, range[1] - offset), done), byte_of(text, range[2] - offset)
    vim.list_extend(chunks, { { text:sub(done + 1, from) }, { text:sub(from + 1, to), "PillionMatch" } })
    done = math.max(from, to)
  end
  return vim.list_extend(chunks, { { text:sub(done + 1) } })
end

---@param place pillion.Place
function M.open(place, split)
  vim.cmd("normal! m'")
  if split then
    vim.cmd(split)
  end
  local buf = vim.fn.bufadd(vim.fn.fnamemodify(place.path, ":."))
  vim.bo[buf].buflisted = true
  local opened, failure = pcall(vim.cmd.buffer, buf)
  if not opened then
    return report.warn(failure:match("E%d+:.*") or failure)
  end
  if place.line then
    vim.fn.cursor(place.line, byte_of(vim.fn.getline(place.line), place.character or 0) + 1)
    vim.cmd("normal! zvzz")
  end
end

---@class pillion.Search
---@field tool string
---@field params fun(query: string): table?
---@field items fun(root: string, result: table): pillion.Place[]
---@field advice? string Shown while there are no params.

--- Nobody expects hits in binary files or through symlinks. Other gaps are worth a word.
function M.skipped_in(result)
  local gaps = {}
  for reason, count in vim.spairs(result.skipped or {}) do
    if reason ~= "binary" and reason ~= "symlink" then
      table.insert(gaps, ("%d %s"):format(count, (reason:gsub("_", " "))))
    end
  end
  return #gaps > 0 and "skipped " .. table.concat(gaps, ", ") or nil
end

local function page_of(items, result)
  local page = { items = items, cursor = result.cursor, caveat = M.skipped_in(result) }
  -- The server's words are for an agent: they name params, where a person needs keys.
  if result.partial then
    page.note = "No matches so far. ^N searches on."
    page.caveat = page.caveat and page.caveat .. " · out of time" or "out of time"
  else
    page.note = result.text:gsub("`includeIgnored`", "^G")
  end
  return page
end

---@param places pillion.Place[]
---@param caveat? string What the list leaves out.
function M.open_quickfix(places, title, caveat)
  local entries = vim.tbl_map(function(place)
    return { filename = place.path, lnum = place.line or 1, col = place.column, text = place.text }
  end, places)
  vim.fn.setqflist({}, " ", { title = caveat and ("%s (%s)"):format(title, caveat) or title, items = entries })
  vim.cmd("botright copen")
end

--- Every page, and not only those that the list has shown.
---@param search pillion.Search
local function fill_quickfix(root, search, query, params)
  local places, skipped = {}, nil
  params.limit = QUICKFIX_PAGE
  repeat
    local problem, result = sharing.ask(root, search.tool, params)
    if problem then
      return report.warn(problem)
    end
    vim.list_extend(places, search.items(root, result))
    params.cursor, skipped = result.cursor, M.skipped_in(result) or skipped
  until not params.cursor or #places >= MAX_IN_QUICKFIX
  M.open_quickfix(places, ("Pillion %s %s"):format(search.tool, query), skipped)
  if params.cursor then
    report.warn(("The quickfix list holds only the first %d."):format(#places))
  end
end

---@param search pillion.Search
local function pick(search, source, query)
  local root, title, includes_ignored = sharing.current_root(), source.title, false
  local function params_of(typed)
    local params = search.params(typed)
    return params and vim.tbl_extend("error", params, { includeIgnored = includes_ignored })
  end
  source.title = function()
    return title() .. (includes_ignored and " · ignored files too" or "")
  end
  source.open = M.open
  source.fetch = function(typed, cursor, done)
    local params = params_of(typed)
    if not params then
      return done(nil, { items = {}, note = search.advice })
    end
    params.cursor, params.limit = cursor, PAGE
    return sharing.call(root, search.tool, params, function(problem, result)
      done(problem, result and page_of(search.items(root, result), result))
    end)
  end
  source.preview = function(place, show)
    show(preview.of(place))
  end
  source.keys["<C-q>"] = function(picker)
    if picker:selected() then
      local typed = picker:query()
      picker:close(function()
        fill_quickfix(root, search, typed, params_of(typed))
      end)
    end
  end
  source.keys["<C-g>"] = function(picker)
    includes_ignored = not includes_ignored
    picker:refresh()
  end
  Picker.open(source, query)
end

local function files_of(root, result)
  return vim.tbl_map(function(file)
    local ranges = vim.tbl_map(function(position)
      return { position, position + 1 }
    end, file.positions)
    local path = paths.absolute(root, file.path)
    return { key = file.path, path = path, line = file.line, chunks = lit(file.path, ranges, 0) }
  end, result.files)
end

function M.find(query)
  local function params(typed)
    return { query = typed }
  end
  pick({ tool = "find", params = params, items = files_of }, {
    title = function()
      return "Find"
    end,
    hint = "Enter open · ^Q quickfix · ^G ignored",
    keys = {},
  }, query)
end

--- What precedes a match, cut so that the match stays in view.
local function lead_in(text, label)
  local room = math.max(math.min(vim.o.columns, MAX_ROW_WIDTH) - vim.fn.strwidth(label) - MATCH_WIDTH, MIN_LEAD_WIDTH)
  text = text:gsub("^%s+", "")
  local excess = vim.fn.strchars(text) - room
  return excess > 0 and "…" .. vim.fn.strcharpart(text, excess + 1) or text
end

local function matches_of(root, result)
  return vim.tbl_map(function(match)
    local key, offset, first = ("%s:%d"):format(match.path, match.line), match.offset or 0, match.ranges[1]
    local chunks = lit(match.text, match.ranges, offset)
    local column = first and (match.byteOffset or 0) + #chunks[1][1] + 1
    chunks[1][1] = first and lead_in(chunks[1][1], key) or chunks[1][1]
    local label = { { match.path, "PillionPath" }, { (":%d  "):format(match.line), "PillionDetail" } }
    return {
      key = key,
      path = paths.absolute(root, match.path),
      -- A notebook opens as its JSON.
      line = match.storedLine or match.line,
      character = first and first[1],
      column = column,
      text = match.text,
      chunks = vim.list_extend(label, chunks),
    }
  end, result.matches)
end

function M.grep(query)
  local mode = 1
  local function params(typed)
    local pattern, constraints = typed:match("^(.*) %-%- (.*)$")
    pattern = pattern or typed
    return pattern ~= "" and { pattern = pattern, constraints = constraints, mode = MODES[mode] } or nil
  end
  local advice = "Type a pattern. To narrow the files, end with ` -- *.py src/`."
  pick({ tool = "grep", params = params, items = matches_of, advice = advice }, {
    title = function()
      return "Grep · " .. MODES[mode]
    end,
    hint = "Enter open · ^Q quickfix · ^G ignored · Shift-Tab mode",
    keys = {
      ["<S-Tab>"] = function(picker)
        mode = mode % #MODES + 1
        picker:refresh()
      end,
    },
  }, query)
end

return M
