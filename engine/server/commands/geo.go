package commands

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

const geoUnitSyntax = "M | KM | FT | MI"

func declareGeoCommands() []Spec {
	return []Spec{
		{Name: "geoadd", Arity: -5, Flags: Write | DenyOOM, Keys: OneKey, Run: handleGeoadd,
			Syntax: "key [NX | XX] [CH] longitude latitude member [longitude latitude member ...]", Summary: "Adds members to a sorted set, with their positions as scores."},
		{Name: "geopos", Arity: -2, Flags: ReadOnly, Keys: OneKey, Run: makePositionHandler(buildPointReply, resp.NullArray),
			Syntax: "key [member [member ...]]", Summary: "Returns the longitude and latitude of members."},
		{Name: "geohash", Arity: -2, Flags: ReadOnly, Keys: OneKey, Run: makePositionHandler(buildGeohashReply, resp.Null),
			Syntax: "key [member [member ...]]", Summary: "Returns the positions of members as geohash strings."},
		{Name: "geodist", Arity: -4, Flags: ReadOnly, Keys: OneKey, Run: handleGeodist,
			Syntax: "key member1 member2 [" + geoUnitSyntax + "]", Summary: "Returns the distance between two members."},
	}
}

// parsePoint parses a longitude and a latitude, or fails the call.
func (c *Call) parsePoint(longitude, latitude string) geoPoint {
	p := geoPoint{c.parseFloat(longitude), c.parseFloat(latitude)}
	if math.Abs(p.longitude) > maxLongitude || math.Abs(p.latitude) > maxLatitude {
		pair := fmt.Sprintf("%f,%f", p.longitude, p.latitude)
		c.Fail(resp.Error("ERR invalid longitude,latitude pair " + strings.ToLower(strings.ReplaceAll(pair, "+", ""))))
		return geoPoint{}
	}
	return p
}

// parseDistanceUnit returns the metres in a unit, or fails the call.
func (c *Call) parseDistanceUnit(arg string) float64 {
	switch ToUpper(arg) {
	case "M":
		return 1
	case "KM":
		return 1000
	case "FT":
		return 0.3048
	case "MI":
		return 1609.34
	}
	c.Fail(resp.Error("ERR unsupported unit provided. please use M, KM, FT, MI"))
	return 1
}

// handleGeoadd runs as the ZADD that it stands for.
func handleGeoadd(c *Call) resp.Value {
	o, options := c.ReadOptions(2), map[string]bool{}
	for o.Accept("NX", 0) || o.Accept("XX", 0) || o.Accept("CH", 0) {
		options[ToUpper(c.Args[len(c.Args)-len(o.Rest)-1])] = true
	}
	if len(o.Rest)%3 != 0 || options["NX"] && options["XX"] {
		return ErrSyntax
	}
	original := c.Args
	args := append([]string(nil), original[:len(original)-len(o.Rest)]...)
	for o.HasMore() {
		score := findCell(c.parsePoint(o.Next(), o.Next()), maxLatitude, geoPrecision).interleave()
		args = append(args, strconv.FormatUint(score, 10), o.Next())
	}
	if c.Failed() {
		return c.Failure()
	}
	c.Args = args
	reply := handleZadd(c)
	c.Args = original
	return reply
}

func makePositionHandler(buildReply func(geoPoint) resp.Value, missingReply resp.Value) func(*Call) resp.Value {
	return func(c *Call) resp.Value {
		set := readValue[*keyspace.SortedSet](c, c.Args[1])
		return c.ReplyForEach(c.Args[2:], func(member string) resp.Value {
			if score, found := set.Score(member); found {
				return buildReply(decodeScore(score))
			}
			return missingReply
		})
	}
}

func buildPointReply(p geoPoint) resp.Value {
	return resp.Array(resp.Double(p.longitude), resp.Double(p.latitude))
}

// buildGeohashReply gives the standard geohash, whose latitudes reach the poles. Its eleventh character is beyond a score's precision.
func buildGeohashReply(p geoPoint) resp.Value {
	const alphabet, poleLatitude = "0123456789bcdefghjkmnpqrstuvwxyz", 90
	hash, text := findCell(p, poleLatitude, geoPrecision).interleave(), []byte("00000000000")
	for i := range 10 {
		text[i] = alphabet[hash>>(2*geoPrecision-5*(i+1))%32]
	}
	return resp.Bulk(string(text))
}

func buildDistanceReply(distance float64) resp.Value {
	tenThousandths := int64(math.RoundToEven(distance * 10_000))
	return resp.Bulk(fmt.Sprintf("%d.%04d", tenThousandths/10_000, tenThousandths%10_000))
}

func handleGeodist(c *Call) resp.Value {
	metersPerUnit := 1.0
	if len(c.Args) == 5 {
		metersPerUnit = c.parseDistanceUnit(c.Args[4])
	} else if len(c.Args) > 5 {
		return ErrSyntax
	}
	set := readValue[*keyspace.SortedSet](c, c.Args[1])
	first, hasFirst := set.Score(c.Args[2])
	second, hasSecond := set.Score(c.Args[3])
	if !hasFirst || !hasSecond {
		return resp.Null
	}
	return buildDistanceReply(measureDistance(decodeScore(first), decodeScore(second)) / metersPerUnit)
}
