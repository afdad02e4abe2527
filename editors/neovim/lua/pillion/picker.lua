-- A list that follows what is typed. What it lists comes from a source.
local Panes = require("pillion.panes")
local report = require("pillion.report")
local sharing = require("pillion.sharing")

local api = vim.api

---@class pillion.Page
---@field items { key: any, chunks: pillion.Chunk[] }[]
---@field cursor? string Set if more follow.
---@field note? string Shown in place of an empty list.
---@field caveat? string Shown beside the count.
---@field is_growing? boolean Set if asking again soon may give more.

---@class pillion.Source
---@field title fun(): string
---@field hint string
---@field waiting? string Shown until the first answer.
---@field keeps_lines? boolean Whether a query of several lines keeps its line ends.
---@field fetch fun(query: string, cursor: string?, done: fun(problem: string?, page: pillion.Page?)): fun()?
---@field preview fun(item: table, show: fun(preview: pillion.Preview))
---@field open fun(item: table, split: string?)
---@field keys? table<string, fun(picker: pillion.Picker)>

---@class pillion.Picker
---@field items table[]
---@field index integer
---@field caveat? string
local Picker = {}
Picker.__index = Picker

local SPLITS = { ["<CR>"] = false, ["<C-s>"] = "split", ["<C-v>"] = "vsplit", ["<C-t>"] = "tab split" }
local MOVES = { ["<Down>"] = 1, ["<C-n>"] = 1, ["<Up>"] = -1, ["<C-p>"] = -1 }
local SCROLLS = { ["<C-f>"] = 1, ["<C-b>"] = -1 }
local REFRESH_MS = 1000

local current

---@param source pillion.Source
---@param query string
function Picker.open(source, query)
  if vim.fn.getcmdwintype() ~= "" then
    return report.warn("Close the command-line window first.")
  end
  if current then
    current:close()
  end
  local origin = api.nvim_get_current_win()
  local self = setmetatable({ _source = source, _origin = origin, items = {}, index = 1 }, Picker)
  current, self._panes = self, Panes.open()
  api.nvim_buf_set_lines(self._panes.buffers.prompt, 0, -1, true, vim.split(query, "\n"))
  vim.fn.cursor(vim.fn.line("$"), 1)
  self._panes:list({ { { source.waiting or "", "PillionDetail" } } }, true)
  self._panes:label("list", nil, source.hint)
  self:_map_keys()
  self:_listen()
  self:refresh()
  vim.cmd.startinsert({ bang = true })
end

function Picker:_map_keys()
  local function map(keys, action, argument, modes)
    vim.keymap.set(modes or { "i", "n" }, keys, function()
      action(self, argument)
    end, { buffer = self._panes.buffers.prompt, nowait = true })
  end
  for keys, split in pairs(SPLITS) do
    map(keys, self._accept, split or nil)
  end
  for keys, step in pairs(MOVES) do
    map(keys, self._move, step)
  end
  for keys, direction in pairs(SCROLLS) do
    map(keys, function()
      self._panes:scroll_preview(direction)
    end)
  end
  for keys, action in pairs(self._source.keys or {}) do
    map(keys, action)
  end
  map("<Esc>", self.close)
  map("<C-c>", self.close)
end

function Picker:_listen()
  local group, prompt = api.nvim_create_augroup("pillion.picker", {}), self._panes.buffers.prompt
  local function on(events, where, action)
    local function callback()
      action(self)
    end
    api.nvim_create_autocmd(events, vim.tbl_extend("error", where, { group = group, callback = callback }))
  end
  on({ "TextChanged", "TextChangedI", "TextChangedP" }, { buffer = prompt }, self._follow_prompt)
  on({ "WinLeave", "BufLeave" }, { buffer = prompt }, function()
    vim.schedule(function()
      self:close()
    end)
  end)
  on("VimResized", {}, function()
    self._panes:resize()
  end)
  on("User", { pattern = "PillionCommit" }, self.refresh)
end

function Picker:query()
  local lines = api.nvim_buf_get_lines(self._panes.buffers.prompt, 0, -1, true)
  return table.concat(lines, self._source.keeps_lines and "\n" or " ")
end

function Picker:_follow_prompt()
  if self:query() ~= self._query then
    self:refresh()
  end
end

--- Ask again. Under the same query the selection stays on its item.
---@param is_quiet? boolean Keys do not wait for the answer, and the preview stays as it is scrolled.
function Picker:refresh(is_quiet)
  if self._closed or not api.nvim_buf_is_valid(self._panes.buffers.prompt) then
    return
  end
  local is_same = self:query() == self._query
  self._query = self:query()
  self:_fetch(nil, function(items)
    local kept = is_same and self.items[self.index]
    self.items, self.index = items, 1
    for index, item in ipairs(kept and items or {}) do
      self.index = item.key == kept.key and index or self.index
    end
    return is_quiet and kept and items[self.index] and items[self.index].key == kept.key
  end, is_quiet and is_same)
end

---@param take fun(items: table[]): boolean? Returns whether the preview can stay.
function Picker:_fetch(cursor, take, is_quiet)
  self:_cancel()
  local fetching = {}
  self._fetching, self._is_awaited = fetching, not is_quiet
  self:_draw_title()
  fetching.cancel = self._source.fetch(self._query, cursor, function(problem, page)
    if self._fetching ~= fetching or not api.nvim_win_is_valid(self._panes.windows.prompt) then
      return
    end
    page = page or { items = {}, note = problem }
    self._is_awaited, self._cursor, self._note, self.caveat = false, page.cursor, page.note, page.caveat
    fetching.cancel = nil
    if problem and cursor then
      report.warn(problem)
    end
    self:_draw(take(page.items))
    if page.is_growing then
      vim.defer_fn(function()
        return self._fetching == fetching and self:refresh(true)
      end, REFRESH_MS)
    end
  end)
end

function Picker:_cancel()
  if self._fetching and self._fetching.cancel then
    self._fetching.cancel()
  end
  self._fetching, self._is_awaited = nil, false
end

--- A quick typist's keys act on the answer to what was typed, and not on an earlier one.
---@return boolean
function Picker:_await_answer()
  self:_follow_prompt()
  local answered = vim.wait(sharing.TIMEOUT_MS, function()
    return not self._is_awaited
  end, 1)
  return answered and not self._closed
end

---@return table?
function Picker:selected()
  return self:_await_answer() and self.items[self.index] or nil
end

function Picker:_draw_title()
  local count = (#self.items > 0 and self.index .. "/" or "") .. #self.items .. (self._cursor and "+" or "")
  local caveat = self.caveat and self.caveat .. " · " or ""
  self._panes:label("prompt", self._source.title(), self._is_awaited and "…" or caveat .. count)
end

function Picker:_draw(keeps_preview)
  local rows = vim.tbl_map(function(item)
    return item.chunks
  end, self.items)
  for line in vim.gsplit(#rows == 0 and self._note or "", "\n", { trimempty = true }) do
    table.insert(rows, { { line, "PillionDetail" } })
  end
  self._panes:list(rows, #self.items == 0)
  self:_draw_selection(keeps_preview)
end

function Picker:_draw_selection(keeps_preview)
  local item = self.items[self.index]
  self._panes:select(item and self.index)
  self:_draw_title()
  if not item then
    return self._panes:preview({})
  elseif keeps_preview then
    return
  end
  self._source.preview(item, function(preview)
    if not self._closed and item == self.items[self.index] then
      self._panes:preview(preview)
    end
  end)
end

function Picker:_move(step)
  if not self:_await_answer() then
    return
  elseif self.items[self.index + step] then
    self.index = self.index + step
    self:_draw_selection()
  elseif step > 0 and self._cursor then
    self:_fetch(self._cursor, function(items)
      self.index = #items > 0 and #self.items + 1 or self.index
      vim.list_extend(self.items, items)
    end)
  end
end

function Picker:_accept(split)
  local item = self:selected()
  if item then
    self:close(function()
      self._source.open(item, split)
    end)
  end
end

---@param afterwards? fun() Runs in the window that the picker was opened from.
function Picker:close(afterwards)
  if self._closed then
    return
  end
  self._closed, current = true, nil
  self:_cancel()
  api.nvim_del_augroup_by_name("pillion.picker")
  local has_focus = api.nvim_get_current_win() == self._panes.windows.prompt
  local function finish()
    self._panes:close()
    if has_focus and api.nvim_win_is_valid(self._origin) then
      api.nvim_set_current_win(self._origin)
    end
    if afterwards then
      afterwards()
    end
  end
  if not (has_focus and vim.startswith(api.nvim_get_mode().mode, "i")) then
    return finish()
  end
  -- Leaving Insert mode moves the cursor left, so it must happen while the prompt is still current.
  vim.keymap.set("n", "<Plug>(pillion-close)", finish, { buffer = self._panes.buffers.prompt })
  api.nvim_feedkeys(vim.keycode("<Plug>(pillion-close)"), "im", false)
  api.nvim_feedkeys(vim.keycode("<C-\\><C-n>"), "in", false)
end

return Picker
