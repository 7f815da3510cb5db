-- Requests for wrk. Arguments: the kind of traffic, the number of links, a seed, and one of the
-- `Visitors` in wrk.rs.

local traffic, links, seed, branded, worldwide, head, middle, tail
local sent = 0

-- The same formula as `code` in seed.rs.
local function code(index)
  return string.format("%06x", index * 10368889 % 16777216)
end

local indices = {
  -- Rank k is drawn with a probability close to 1/k. Ranks are scattered over the links, so that
  -- the popular ones are not neighbours in the database.
  zipf = function()
    local rank = math.floor(0.5 * (2 * links + 1) ^ math.random() + 0.5)
    return rank * 7368787 % links
  end,
  uniform = function() return math.random(links) - 1 end,
  each = function() return sent % links end,
}

function init(arguments)
  traffic, links, seed = arguments[1], tonumber(arguments[2]), tonumber(arguments[3])
  math.randomseed(seed)
  wrk.headers["User-Agent"] = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 "
    .. "(KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"
  branded, worldwide = arguments[4] == "Branded", arguments[4] == "Worldwide"
  wrk.headers["Accept-Language"] = worldwide and "en-US,en;q=0.9" or nil
  wrk.headers["Connection"] = arguments[4] == "Closing" and "close" or nil
  local path = worldwide and "/@?utm_source=mail&utm_medium=email" or "/@"
  head, middle, tail = wrk.format("GET", path):gsub("Host: [^\r]*", "Host: @"):match("^(.-)@(.-)@(.*)$")
end

function request()
  sent = sent + 1
  if traffic == "unknown" then
    return head .. code(math.random(16777216)) .. "x" .. middle .. "localhost" .. tail
  elseif traffic ~= "create" then
    -- The name is made either way, so that wrk does the same work.
    local index = indices[traffic]()
    local host = string.format("go.%s%04d.example", branded and "brand" or "usual", index % 10000)
    if worldwide then
      host = string.format("%s\r\nX-Forwarded-For: %d.%d.%d.1", host, math.random(223),
        math.random(255), math.random(255))
    end
    return head .. code(index) .. middle .. host .. tail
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
