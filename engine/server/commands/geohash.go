package commands

import (
	"math"

	"txlab/engine/lua/libm"
)

// Each product below that meets a sum is converted, so that no processor fuses the two and every build agrees with Redis on x86-64.

const (
	maxLongitude = 180
	maxLatitude  = 85.05112878 // that of the Web Mercator projection
	// geoPrecision is the bits of each coordinate in a score.
	geoPrecision      = 26
	earthRadiusMeters = 6372797.560856
	// mercatorMaxMeters is half the equator.
	mercatorMaxMeters = 20037726.37
	radiansPerDegree  = float64(math.Pi) / 180
)

type geoPoint struct{ longitude, latitude float64 }

// geoCell is a rectangle of a grid that has 2^precision columns and rows.
type geoCell struct {
	column, row uint32
	precision   int
}

func findCell(p geoPoint, latitudeRange float64, precision int) geoCell {
	scale := func(degrees, limit float64) uint32 {
		return uint32((degrees + limit) / (2 * limit) * float64(uint64(1)<<precision))
	}
	return geoCell{scale(p.longitude, maxLongitude), scale(p.latitude, latitudeRange), precision}
}

// interleave returns the cell's geohash, in which the row has the even bits.
func (cell geoCell) interleave() (hash uint64) {
	for bit := range 32 {
		hash |= uint64(cell.row>>bit&1)<<(2*bit) | uint64(cell.column>>bit&1)<<(2*bit+1)
	}
	return hash
}

// decodeScore returns the centre of the cell that a sorted set's score stands for.
func decodeScore(score float64) geoPoint {
	cell, hash := geoCell{precision: geoPrecision}, libm.Uint64(score)
	for bit := range 32 {
		cell.row |= uint32(hash>>(2*bit)&1) << bit
		cell.column |= uint32(hash>>(2*bit+1)&1) << bit
	}
	low, high := cell.computeCorners()
	return geoPoint{min((low.longitude+high.longitude)/2, maxLongitude), min((low.latitude+high.latitude)/2, maxLatitude)}
}

// computeCorners returns the south-western and north-eastern corners.
func (cell geoCell) computeCorners() (low, high geoPoint) {
	scale := func(index uint32, limit float64) float64 {
		return -limit + float64(float64(index)/float64(uint64(1)<<cell.precision)*(2*limit))
	}
	return geoPoint{scale(cell.column, maxLongitude), scale(cell.row, maxLatitude)}, geoPoint{scale(cell.column+1, maxLongitude), scale(cell.row+1, maxLatitude)}
}

// findNeighbor wraps around the edges of the grid.
func (cell geoCell) findNeighbor(east, north int) geoCell {
	if east != 0 {
		cell.column = (cell.column + uint32(east)) % (1 << cell.precision)
	}
	if north != 0 {
		cell.row = (cell.row + uint32(north)) % (1 << cell.precision)
	}
	return cell
}

func toRadians(degrees float64) float64 { return float64(degrees * radiansPerDegree) }

func measureLatitudeDistance(a, b geoPoint) float64 {
	return earthRadiusMeters * math.Abs(toRadians(b.latitude)-toRadians(a.latitude))
}

// measureDistance is the haversine formula, in metres.
func measureDistance(a, b geoPoint) float64 {
	v := libm.Sin((toRadians(b.longitude) - toRadians(a.longitude)) / 2)
	if v == 0 {
		return measureLatitudeDistance(a, b)
	}
	from, to := toRadians(a.latitude), toRadians(b.latitude)
	u := libm.Sin((to - from) / 2)
	return 2 * earthRadiusMeters * libm.Asin(math.Sqrt(float64(u*u)+float64(libm.Cos(from)*libm.Cos(to)*v*v)))
}

// geoShape is a circle or a box around a point.
type geoShape struct {
	center                geoPoint
	isBox                 bool
	halfWidth, halfHeight float64 // in the unit; both are the radius of a circle
	metersPerUnit         float64
}

// measureIfInside returns a point's distance from the centre in metres.
func (s *geoShape) measureIfInside(p geoPoint) (meters float64, isInside bool) {
	if !s.isBox {
		meters = measureDistance(s.center, p)
		return meters, meters <= s.halfWidth*s.metersPerUnit
	}
	if measureLatitudeDistance(p, s.center) > s.halfHeight*s.metersPerUnit || measureDistance(p, geoPoint{s.center.longitude, p.latitude}) > s.halfWidth*s.metersPerUnit {
		return 0, false
	}
	return measureDistance(s.center, p), true
}

func (s *geoShape) computeBoundingBox() (low, high geoPoint) {
	latitudeDelta := s.metersPerUnit * s.halfHeight / earthRadiusMeters / radiansPerDegree
	polewardLatitude := s.center.latitude + latitudeDelta
	if s.center.latitude < 0 {
		polewardLatitude = s.center.latitude - latitudeDelta
	}
	longitudeDelta := s.metersPerUnit * s.halfWidth / earthRadiusMeters / libm.Cos(toRadians(polewardLatitude)) / radiansPerDegree
	return geoPoint{s.center.longitude - longitudeDelta, s.center.latitude - latitudeDelta}, geoPoint{s.center.longitude + longitudeDelta, s.center.latitude + latitudeDelta}
}

// estimatePrecision picks a grid in which nine cells are likely to cover the shape.
func (s *geoShape) estimatePrecision() int {
	radius := s.halfWidth
	if s.isBox {
		radius = math.Sqrt(float64(s.halfWidth*s.halfWidth) + float64(s.halfHeight*s.halfHeight))
	}
	if radius *= s.metersPerUnit; radius == 0 {
		return geoPrecision
	}
	precision := -1
	for ; radius < mercatorMaxMeters; radius *= 2 {
		precision++
	}
	for _, latitude := range [...]float64{66, 80} { // cells are narrower near the poles
		if math.Abs(s.center.latitude) > latitude {
			precision--
		}
	}
	return min(max(precision, 1), geoPrecision)
}

// listCells lists the cells to search, in the order in which Redis does. That is the order of an unsorted reply.
func (s *geoShape) listCells() (cells []geoCell) {
	low, high := s.computeBoundingBox()
	center := findCell(s.center, maxLatitude, s.estimatePrecision())
	reachLow, _ := center.findNeighbor(-1, -1).computeCorners()
	_, reachHigh := center.findNeighbor(1, 1).computeCorners()
	if center.precision > 1 && (reachHigh.latitude < high.latitude || reachLow.latitude > low.latitude || reachHigh.longitude < high.longitude || reachLow.longitude > low.longitude) {
		center = findCell(s.center, maxLatitude, center.precision-1)
	}
	centerLow, centerHigh := center.computeCorners()
	for _, direction := range [...][2]int{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}} {
		east, north := direction[0], direction[1]
		isOutside := north < 0 && centerLow.latitude < low.latitude || north > 0 && centerHigh.latitude > high.latitude ||
			east < 0 && centerLow.longitude < low.longitude || east > 0 && centerHigh.longitude > high.longitude
		// In the coarsest grids, opposite neighbours are the same cell.
		if cell := center.findNeighbor(east, north); (!isOutside || center.precision < 2) && (len(cells) < 2 || cell != cells[len(cells)-1]) {
			cells = append(cells, cell)
		}
	}
	return cells
}
