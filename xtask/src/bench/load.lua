-- Requests for wrk. Arguments: the kind of traffic, the number of links, and a seed.

local traffic, links, seed, head, tail
local sent = 0

-- The same formula as `code` in seed.rs.
local function code(index)
  return string.format("%06x", index * 10368889 % 16777216)
end

local paths = {
  -- Rank k is drawn with a probability close to 1/k. Ranks are scattered over the links, so that
  -- the popular ones are not neighbours in the database.
  zipf = function()
    local rank = math.floor(0.5 * (2 * links + 1) ^ math.random() + 0.5)
    return code(rank * 7368787 % links)
  end,
  uniform = function() return code(math.random(links) - 1) end,
  each = function() return code(sent % links) end,
  unknown = function() return code(math.random(16777216)) .. "x" end,
}

function init(arguments)
  traffic, links, seed = arguments[1], tonumber(arguments[2]), tonumber(arguments[3])
  math.randomseed(seed)
  wrk.headers["User-Agent"] = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 "
    .. "(KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"
  head, tail = wrk.format("GET", "/@"):match("^(.-)@(.*)$")
end

function request()
  sent = sent + 1
  if traffic ~= "create" then
    return head .. paths[traffic]() .. tail
  end
  local body = string.format('{"url":"https://site%d.example.com/articles/%d/%d?from=bench"}',
    math.random(1000), seed, sent)
  return wrk.format("POST", "/v1/links", { ["Content-Type"] = "application/json" }, body)
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format("RESULT %d %d %d %d %d", summary.requests, summary.duration,
    latency:percentile(99), errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
