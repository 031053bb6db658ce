package dataset

import (
	"fmt"
	"math"
	"math/big"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	layout "github.com/parquet-go/parquet-go/format"

	"github.com/evalspec/evalspec/spec/value"
)

// ISO 8601, with a fraction only where there is one.
const (
	isoTime     = "15:04:05.999999999"
	isoDateTime = time.DateOnly + "T" + isoTime
)

const secondsPerDay = 24 * 60 * 60

// parquetValue converts a value to JSON by its logical type.
func parquetValue(v parquet.Value, logical layout.LogicalTypeValue) (any, *flaw) {
	switch logical := logical.(type) {
	case *layout.DateType:
		return time.Unix(int64(v.Int32())*secondsPerDay, 0).UTC().Format(time.DateOnly), nil
	case *layout.TimeType:
		return sinceEpoch(v.Int64(), logical.Unit).Format(isoTime), nil
	case *layout.TimestampType:
		if logical.IsAdjustedToUTC {
			return sinceEpoch(v.Int64(), logical.Unit).Format(time.RFC3339Nano), nil
		}
		return sinceEpoch(v.Int64(), logical.Unit).Format(isoDateTime), nil
	case *layout.DecimalType:
		return parquetDecimal(v, logical.Scale)
	case *layout.UUIDType:
		return uuid.UUID(v.ByteArray()).String(), nil
	case *layout.JsonType:
		parsed, err := value.Decode(v.ByteArray())
		if err != nil {
			return nil, &flaw{fmt.Sprintf("is marked as JSON, but is not: %v", err), "correct the value"}
		}
		return parsed, nil
	case *layout.IntType:
		if !logical.IsSigned && v.Kind() == parquet.Int32 {
			return int64(v.Uint32()), nil
		}
		if !logical.IsSigned && v.Int64() < 0 {
			return v.Uint64(), nil
		}
	}
	return physicalValue(v)
}

func physicalValue(v parquet.Value) (any, *flaw) {
	const julianDayOfEpoch = 2_440_588
	switch v.Kind() {
	case parquet.Boolean:
		return v.Boolean(), nil
	case parquet.Int32:
		return int64(v.Int32()), nil
	case parquet.Int64:
		return v.Int64(), nil
	case parquet.Int96: // a timestamp of Impala's or Spark's: nanoseconds into a Julian day
		words := v.Int96()
		nanoseconds := int64(words[1])<<32 | int64(words[0])
		return time.Unix((int64(words[2])-julianDayOfEpoch)*secondsPerDay, nanoseconds).UTC().Format(isoDateTime), nil
	case parquet.Float:
		return finite(float64(v.Float()))
	case parquet.Double:
		return finite(v.Double())
	case parquet.FixedLenByteArray:
		return nil, &flaw{"holds binary data of a fixed size, such as float16", "store it as a string or a float32, or drop the column"}
	}
	if !utf8.Valid(v.ByteArray()) {
		return nil, &flaw{"holds bytes that are not UTF-8 text", "store them as base64 or as a file's path, or drop the column"}
	}
	return string(v.ByteArray()), nil
}

func finite(number float64) (any, *flaw) {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, &flaw{fmt.Sprintf("holds %v, which JSON cannot", number), "replace it with null"}
	}
	return number, nil
}

func sinceEpoch(count int64, unit layout.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *layout.MilliSeconds:
		return time.UnixMilli(count).UTC()
	case *layout.MicroSeconds:
		return time.UnixMicro(count).UTC()
	}
	return time.Unix(0, count).UTC()
}

func parquetDecimal(v parquet.Value, scale int32) (any, *flaw) {
	unscaled := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		unscaled.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		unscaled.SetInt64(v.Int64())
	default: // big-endian two's complement
		raw := v.ByteArray()
		if unscaled.SetBytes(raw); len(raw) > 0 && raw[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
	}
	text := unscaled.String()
	if scale != 0 {
		text = fmt.Sprintf("%se%d", text, -scale)
	}
	number, err := value.ParseNumber(text)
	if err != nil {
		return nil, &flaw{"holds a decimal that does not fit in 64 bits", "store it as a string"}
	}
	return number, nil
}
